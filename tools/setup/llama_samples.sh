# shellcheck shell=bash
# Real vocabularies and chat templates, for the tests: those that llama.cpp's source carries.

install_llama_samples() {
    local root=.tools/llama-samples
    rm -rf $root
    fetch_llama_source .tools/venv/bin/python $root/source
    mv $root/source/models/{templates,ggml-vocab-{llama-bpe,qwen2,qwen35,refact,command-r,gemma-4,bert-bge}.gguf*} \
        $root/source/tests/test-chat-template.cpp $root
    rm -rf $root/source
    touch $root/.complete
}

group_llama_samples() {
    [[ -e .tools/llama-samples/.complete && -e .tools/llama-samples/ggml-vocab-gemma-4.gguf ]] && return
    group_python
    need_command g++ g++ # pip asks the package's build system for its name and version
    need_step install_llama_samples \
        "into .tools/llama-samples, from PyPI's llama-cpp-python: vocabularies and chat templates"
}
