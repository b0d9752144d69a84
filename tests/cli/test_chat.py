"""`fulmen chat`: turns, the cache, and the terminal. test_chat_templates.py has the templates."""

import re
import signal
import subprocess

import models
import pytest
from terminal import Terminal

CHATML = ["--chat-template", "chatml", "--verbose-prompt"]


def prompts(messages):
    return [line.split() for line in re.findall(r"Prompt ids: ([\d ]+)", messages)]


def spelled(ids):
    """The text of tokens of the "spm" vocabulary."""
    tokens = [models.tokens_of("spm")[int(token)].replace("▁", " ") for token in ids]
    data = [bytes.fromhex(t[3:5]) if t.startswith("<0x") else t.encode() for t in tokens]
    return b"".join(data).decode()


def questions(ids):
    return re.findall(r"user\n(.*?)<\|im_end\|>", spelled(ids), re.DOTALL)


def test_each_line_gets_an_answer_and_a_backslash_joins_lines(fulmen, model):
    lines = "one\r\n\n  \ntwo\\\nthree\nlast"
    result = fulmen("chat", model(says="▁OK"), *CHATML, input=lines)
    assert result.stdout == "OK\n" * 3
    assert questions(prompts(result.stderr)[-1]) == ["one", "two\nthree", "last"]


def test_only_what_is_new_is_computed(fulmen, model):
    result = fulmen("chat", model(says="OK"), *CHATML, input="one\ntwo\nthree\n")
    lengths = [len(ids) for ids in prompts(result.stderr)]
    counts = re.findall(r"prompt: (\d+) tokens at \S+ after (\d+) cached", result.stderr)
    assert [(int(new), int(cached)) for new, cached in counts] == [
        (lengths[i] - lengths[i - 1] - 2, lengths[i - 1] + 2) for i in (1, 2)
    ]


def test_the_cache_does_not_change_an_answer(fulmen, model):
    def letters_only(tensors):
        for token, name in enumerate(models.tokens_of("bpe")):
            tensors["output.weight"][token] *= name.isascii() and name.isalpha()
        return tensors

    path, greedy = model(vocabulary="bpe", tensors=letters_only), ["--temp", 0, "-n", 12]
    first, second = fulmen("chat", path, *CHATML, *greedy, input="one\ntwo\n").stdout.split()
    turns = ["user\none", f"assistant\n{first}", "user\ntwo", "assistant\n"]
    whole = "<|im_end|>\n".join(f"<|im_start|>{turn}" for turn in turns)
    assert fulmen("run", path, "-p", whole, *greedy).stdout == second != first


def test_a_full_context_forgets_the_oldest_turns_and_says_so(fulmen, model):
    lines = "".join(f"q{i}\n" for i in range(9))
    result = fulmen("chat", model(says="OK"), *CHATML, "-c", 128, "-sys", "Be kind", input=lines)
    assert result.stdout == "OK\n" * 9
    assert "the context of 128 tokens is full, so the model forgets the" in result.stderr
    last = prompts(result.stderr)[-1]
    assert "Be kind" in spelled(last)
    assert questions(last)[-2:] == ["q7", "q8"]
    assert "q0" not in questions(last)


def test_an_answer_that_fills_the_context_does_not_end_the_chat(fulmen, model):
    result = fulmen("chat", model(says="AB", repeats=True), *CHATML, "-c", 64, input="one\ntwo\n")
    assert len(result.stdout.split()) == result.stderr.count("stopped because the context") == 2


def test_a_message_beyond_the_context_is_left_out(fulmen, model):
    lines = f"one\n{'x' * 200}\ntwo\n"
    result = fulmen("chat", model(says="OK"), *CHATML, "-c", 128, input=lines, status=1)
    assert re.search(
        r"left out: the prompt has 2\d\d tokens, but the context holds 128", result.stderr
    )
    assert questions(prompts(result.stderr)[-1]) == ["one", "two"]


@pytest.fixture
def chat(build_dir):
    return lambda path, *more: Terminal(build_dir / "fulmen", "chat", path, *CHATML, *more)


def say(terminal, keys):
    """Types at the next prompt, and returns the questions that the model then sees."""
    terminal.expect_prompt()
    terminal.type(keys)
    terminal.expect("Prompt ids:")
    return questions(terminal.expect("\n").split())


def test_ctrl_c_stops_the_answer_and_not_the_chat(chat, model):
    with chat(model(says="AB", repeats=True), "-c", 2**20) as terminal:
        for question in ("one", "two"):
            seen = say(terminal, question + "\n")
            terminal.expect("ABAB")
            terminal.type("\x03")
        assert seen == ["one", "two"]
        terminal.expect_prompt()
        terminal.type("\x04")
        assert terminal.finish() == 0
        assert not terminal.is_editing()


def test_ctrl_c_before_the_answer_withdraws_the_message(chat, model):
    # So many ids fill the terminal, and the command waits there until they are read.
    with chat(model(says="OK"), "-c", 2**16, "-sys", "x" * 50000) as terminal:
        for question in ("one", "two"):
            terminal.expect_prompt()
            terminal.type(question + "\n")
            terminal.expect("Prompt ids:")
            terminal.type("\x03")
            last_ids = terminal.expect("\n").split()[-200:]
            terminal.expect("the message is withdrawn")
            assert questions(last_ids) == [question]


def test_lines_can_be_edited_and_recalled(chat, model):
    left, up, rub_out, start, rub_word = "\x1b[D", "\x1b[A", "\x7f", "\x01", "\x17"
    with chat(model(says="OK")) as terminal:
        assert say(terminal, f"röx{rub_out}e no{rub_word}{rub_out}{left}ß{start}g\n") == ["größe"]
        assert say(terminal, f"{up}!\n") == ["größe", "größe!"]


def test_ctrl_c_at_the_prompt_drops_the_message(chat, model):
    with chat(model(says="OK")) as terminal:
        terminal.expect_prompt()
        terminal.type("never\\\n")
        terminal.expect_prompt("\n  ")
        terminal.type("mind")
        terminal.expect_prompt("mind")
        terminal.type("\x03")
        assert say(terminal, "hello\n") == ["hello"]


def test_an_answer_cannot_drive_the_terminal(chat, model):
    with chat(model(says=models.byte_tokens(b"\x1b]0;t\x07"))) as terminal:
        say(terminal, "hello\n")
        assert terminal.expect("\r\n") == r"\x1b]0;t\x07"


def test_a_pasted_block_is_one_message(chat, model):
    block = "def f():\n\tx = 1 + \\\n\n\treturn x"
    with chat(model(says="OK")) as terminal:
        assert say(terminal, block + "\n") == [block]


def test_clear_forgets_all_but_the_system_prompt_and_exit_ends_it(fulmen, model):
    lines = "one\n/clear\r\n/exit now\n/exit\nnever\n"
    result = fulmen("chat", model(says="OK"), *CHATML, "-sys", "Be kind", input=lines)
    assert [questions(ids) for ids in prompts(result.stderr)] == [["one"], ["/exit now"]]
    assert "Be kind" in spelled(prompts(result.stderr)[-1])


def test_one_question_takes_piped_input_as_its_document(fulmen, model, tmp_path):
    def asked(*words, input):
        result = fulmen("chat", model(says="OK"), *CHATML, *words, input=input)
        assert result.stdout == "OK\n"
        return [questions(ids) for ids in prompts(result.stderr)]

    (tmp_path / "question").write_bytes(b"\xef\xbb\xbfWhy?\r\n")
    for words in (["-p", "Why?"], ["-f", "question"]):
        assert asked(*words, input="") == [["Why?"]]
        assert asked(*words, input="  a\r\n/exit\r\n") == [["  a\n/exit\n\nWhy?"]]
    assert asked("-f", "-", input="a\nb\n") == [["a\nb"]]
    assert (
        "left out"
        in fulmen("chat", model(), *CHATML, "-c", 9, "-p", "a", input="", status=1).stderr
    )


def test_ctrl_c_ends_a_chat_that_reads_a_pipe(build_dir, model):
    words = [build_dir / "fulmen", "chat", model(says="AB", repeats=True), *CHATML, "-c", "1000000"]
    with subprocess.Popen(
        words,
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"one\n"), process.stdin.flush()
        process.stdout.read(1), process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == -signal.SIGINT


def test_thinking_can_be_switched_off(fulmen, model):
    def cue(template, *words):
        result = fulmen(
            "chat", model(chat_template=template), "--verbose-prompt", "-n", 0, *words, input="a"
        )
        return spelled(prompts(result.stderr)[0][1:]).strip(" ")

    switched = "{{ 'off' if enable_thinking is false else 'on' }}"
    assert (cue(switched), cue(switched, "--no-think")) == ("on", "off")
    assert cue("{{ '<think>' }}", "--no-think") == "<think>\n</think>\n\n"
