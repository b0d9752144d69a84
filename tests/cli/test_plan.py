"""fulmen plan. Only the tests of this machine measure, and they check no speed."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/hardware"
GPUS = {"rtx-4090": "cuda", "t4": "cuda", "radeon-680m": "wgpu"}
SVG = "{http://www.w3.org/2000/svg}"
T4 = EXAMPLES / "t4.json"


@pytest.fixture
def plan(fulmen):
    def run(machine, *arguments):
        path = EXAMPLES / f"{machine}.json" if machine in GPUS else machine
        return json.loads(fulmen("plan", "--json", "--hardware", path, *arguments).stdout)

    return run


@pytest.fixture
def crossover(plan):
    """The least power of two at which a call moves to the GPU; it must then stay there."""

    def find(machine, shape, *arguments):
        sizes = [2**power for power in range(15)]
        choices = [plan(machine, shape.format(size), *arguments)["choice"] for size in sizes]
        stays = choices.count("cpu")
        assert choices == ["cpu"] * stays + [GPUS[machine]] * (len(sizes) - stays)
        return 2**stays

    return find


@pytest.fixture
def edited(tmp_path):
    """Writes the T4's description with some fields of a part replaced; None removes one."""

    def write(part, **fields):
        machine = json.loads(T4.read_text())
        merged = machine.get(part, {}) | fields
        machine[part] = {name: value for name, value in merged.items() if value is not None}
        (tmp_path / "machine.json").write_text(json.dumps(machine))
        return "machine.json"

    return write


@pytest.mark.parametrize("machine", GPUS)
def test_small_calls_stay_and_large_ones_move(crossover, machine):
    assert 128 < crossover(machine, "{0}x{0}x{0}") <= 4096


def test_a_large_call_waits_on_the_link_or_on_an_integrated_gpu(plan):
    assert plan("rtx-4090", "4096x4096x4096")["backends"]["cuda"]["bound"] == "transfer"
    assert plan("radeon-680m", "4096x4096x4096")["backends"]["wgpu"]["bound"] == "compute"


@pytest.mark.parametrize("machine", GPUS)
def test_resident_weights_move_the_boundary(crossover, machine):
    layer = "{}x4096x4096:NT"
    assert crossover(machine, layer, "--resident") < crossover(machine, layer, "--prepacked")


@pytest.mark.parametrize("machine", ["rtx-4090", "t4"])
def test_one_row_moves_only_to_its_weights(plan, machine):
    copied, resident = (
        plan(machine, "1x4096x4096:NT"),
        plan(machine, "1x4096x4096:NT", "--resident"),
    )
    assert (copied["choice"], copied["backends"]["cuda"]["bound"]) == ("cpu", "transfer")
    assert (resident["choice"], resident["backends"]["cuda"]["bound"]) == ("cuda", "memory")


def test_types_choose_the_roof(plan):
    def cuda(*flags):
        return plan("t4", "4096x4096x4096", *flags)["backends"]["cuda"]

    assert cuda()["roof_gflops"] == cuda("--weights", "f16")["roof_gflops"] == 8100
    assert cuda("--type", "f16")["roof_gflops"] == 65000
    assert "f64" in cuda("--type", "f64")["unavailable"]


def test_the_plan_is_the_described_cpus(plan):
    assert "4 threads" in plan("t4", "999x999x999")["backends"]["cpu"]["plan"]
    assert "1 thread" in plan("t4", "999x999x999", "--threads", 1)["backends"]["cpu"]["plan"]


def test_table(fulmen):
    lines = fulmen("plan", "2048x2048x2048", "--hardware", T4).stdout.splitlines()
    assert lines[0].startswith("2048x2048x2048:NN, f32 A, plain f32 B: 17.2 GFLOP over 50.3 MB")
    assert [line[:6] for line in lines[3:5]] == ["  cpu ", "* cuda"]
    assert lines[6] == "Choice: cuda"
    assert lines[7].startswith("Reason: cuda, bound by ")
    assert "  wgpu  the hardware described has no wgpu device" in lines


def test_this_machine_can_be_saved_and_read_back(fulmen, plan, tmp_path):
    saved = fulmen("plan", "--describe", "--threads", 1).stdout
    assert not list(tmp_path.iterdir())
    (tmp_path / "here.json").write_text(saved)
    assert plan("here.json", "64x64x64")["hardware"] == json.loads(saved)
    assert json.loads(saved)["cpu"]["threads"] == 1


def test_a_missing_driver_is_the_reason(fulmen):
    result = fulmen("plan", "8x8x8", "--json", env={"FULMEN_WGPU_LIBRARY": "/no/such.so"})
    assert "/no/such.so" in json.loads(result.stdout)["backends"]["wgpu"]["unavailable"]


def test_cuda_is_described_by_its_attributes(fulmen, build_dir):
    env = {"LD_LIBRARY_PATH": str(build_dir / "ptxsim"), "PTXSIM": "capability=86"}
    env["FULMEN_WGPU_LIBRARY"] = "/no/such.so"
    device = json.loads(fulmen("info", "--json", env=env).stdout)["cuda"]["devices"][0]
    roofs = json.loads(fulmen("plan", "--describe", env=env).stdout)["cuda"]
    assert (roofs["name"], roofs["gflops"]) == (device["name"], device["f32_gflops"])
    assert roofs["tensor_gflops"] > roofs["gflops"]
    assert roofs["launch_seconds"] > 0


@pytest.mark.parametrize(
    ("settings", "reason"),
    [("", "times as fast as"), ("fail=cuLaunchKernel:719", "no GPU is available")],
)
def test_auto_measures_a_device_unless_it_fails(fulmen, build_dir, tmp_path, settings, reason):
    np.save(tmp_path / "a.npy", np.ones((200, 200), np.float32))
    env = {"LD_LIBRARY_PATH": str(build_dir / "ptxsim"), "PTXSIM": settings, "FULMEN_VERBOSE": "1"}
    env |= {"FULMEN_WGPU_LIBRARY": "/no/such.so", "FULMEN_BACKEND": "auto"}
    assert reason in fulmen("matmul", "a.npy", "a.npy", "-o", "c.npy", env=env).stderr
    assert (np.load(tmp_path / "c.npy") == 200).all()


def test_a_description_without_a_cpu_gets_this_one(plan, tmp_path):
    (tmp_path / "gpu.json").write_text(json.dumps({"cuda": json.loads(T4.read_text())["cuda"]}))
    assert plan("gpu.json", "8x8x8", "--threads", 1)["hardware"]["cpu"]["gflops"] > 0


@pytest.mark.parametrize("shape", ["1x1x1", "1x4096x4096", "700x700x700", "99999x99999x99999"])
def test_the_dots_lie_under_their_roofs(plan, tmp_path, shape):
    choice = plan("t4", shape, "--svg", "roofline.svg")["choice"]
    picture = ElementTree.parse(tmp_path / "roofline.svg").getroot()
    roofs = [path.get("d") for path in picture.iter(SVG + "path") if path.get("class") == "roof"]
    dots = list(picture.iter(SVG + "circle"))[::2]  # the others are the legend's
    for name, roof, dot in zip(["cpu", "cuda"], roofs, dots, strict=True):
        x0, y0, x1, y1, right = map(float, roof.translate(str.maketrans("MLH", "   ")).split())
        x, y = float(dot.get("cx")), float(dot.get("cy"))
        assert x0 <= x < right
        assert y + 0.3 >= max(y1, y0 + (x - x0) * (y1 - y0) / (x1 - x0))
        assert (dot.get("fill") == dot.get("stroke")) == (name == choice)


def test_names_stay_text(fulmen, edited):
    path = edited("cuda", name="</text>&\x1b[1m")
    picture = fulmen("plan", "8x8x8", "--hardware", path, "--svg", "-").stdout
    assert r"on </text>&\x1b[1m" in "".join(ElementTree.fromstring(picture).itertext())
    assert r"</text>&\x1b[1m" in fulmen("plan", "8x8x8", "--hardware", path).stdout


def test_the_picture_escapes_only_what_xml_or_a_reader_cannot_take(fulmen, edited):
    path = edited("cuda", name="Radeon® 龙芯 🚀 \uffff\u202e")
    picture = fulmen("plan", "8x8x8", "--hardware", path, "--svg", "-").stdout
    text = "".join(ElementTree.fromstring(picture).itertext())
    assert r"on Radeon® 龙芯 🚀 \xef\xbf\xbf\xe2\x80\xae" in text


@pytest.mark.parametrize(
    ("part", "fields", "message"),
    [
        ("cuda", {"gflops": None}, "cuda.gflops is missing"),
        ("cuda", {"gflops": "fast"}, "cuda.gflops must be a number"),
        ("cuda", {"gflops": -1}, "cuda.gflops is -1; it must be from"),
        ("cuda", {"tflops": 8}, "unknown field 'tflops'"),
        ("cpu", {"threads": 1.5}, "cpu.threads must be a whole number"),
        ("cpu", {"threads": 257}, "from 1 to 256"),
        ("cpu", {"name": "x" * 64}, "at most 63 bytes"),
        ("tpu", {}, "unknown part 'tpu'"),
    ],
)
def test_a_bad_figure_is_named_and_nothing_is_drawn(
    fulmen, edited, tmp_path, part, fields, message
):
    path = edited(part, **fields)
    result = fulmen("plan", "8x8x8", "--hardware", path, "--svg", "a.svg", status=1)
    assert message in result.stderr
    assert not result.stdout
    assert [file.name for file in tmp_path.iterdir()] == [path]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{\n,", "line 2"),
        ("[]", "JSON object"),
        ('{"cpu": 1}', "cpu must be an object"),
        ('{"note": 1, "note": 2}', "duplicate"),
        pytest.param(" " * 70000, "at most 65536 bytes", id="long"),
        (None, "cannot read m.json"),
    ],
)
def test_a_bad_file(fulmen, tmp_path, text, message):
    if text:
        (tmp_path / "m.json").write_text(text)
    assert message in fulmen("plan", "8x8x8", "--hardware", "m.json", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "expected one shape"),
        ("8x8", "expected MxNxK"),
        ("8x8x8 --describe", "takes no shape"),
        ("8x8x8 --type q4_0", "'q4_0'"),
        ("8x8x8 --weights f64", "both"),
    ],
)
def test_bad_arguments(fulmen, arguments, message):
    assert message in fulmen("plan", *arguments.split(), status=2).stderr


def test_traffic_beyond_l3_is_shown(plan):
    server = EXAMPLES / "server-64.json"
    for shape in ["8192x8192x8192", "8192x8192x8192:TN"]:
        text = plan(server, shape)["backends"]["cpu"]["plan"]
        assert "64 threads" in text
        assert 0 < float(re.search(r"([\d.]+) bytes a flop beyond L3", text)[1]) <= 0.01
    assert "beyond L3" not in plan(server, "500x500x500")["backends"]["cpu"]["plan"]
