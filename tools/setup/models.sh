# shellcheck shell=bash
# Models for `make test-models` and `make bench-llm`, in .tools/models, and llama.cpp's converter,
# with the Python that it needs, in .tools/converter.

model_types=(q8_0 q4_0 q4_k_m q3_k_m q2_k iq4_nl iq4_xs mxfp4_moe)

install_converter() {
    local root=.tools/converter
    # PyPI's torch would bring gigabytes of CUDA with it.
    conda_create $root python=3.12 pip pytorch-cpu=2.13
    $root/bin/python -m pip install -q --disable-pip-version-check --root-user-action=ignore \
        transformers==4.57.6 sentencepiece
    fetch_llama_source $root/bin/python $root/source
    touch $root/.ready
}

group_converter() {
    need_llama_oracle
    [[ -e .tools/converter/.ready ]] || need_step install_converter \
        "into .tools/converter, from conda-forge and with pip: PyTorch, transformers, llama.cpp's source"
}

install_smollm2() {
    tools/convert_model.sh HuggingFaceTB/SmolLM2-135M-Instruct f16 "${model_types[@]}"
}

install_shaped_models() {
    .tools/venv/bin/python tools/shaped_model.py .tools/models "${model_types[@]}"
}

has_models() { # NAME TYPE...
    local type
    for type in "${@:2}"; do [[ -e .tools/models/$1-$type.gguf ]] || return; done
}

group_smollm2() {
    has_models smollm2-135m-instruct f16 "${model_types[@]}" && return
    group_converter
    need_step install_smollm2 "into .tools/models, from huggingface.co: SmolLM2-135M-Instruct"
}

group_models() {
    group_smollm2
    has_models shaped-1b "${model_types[@]}" && return
    group_python
    need_llama_oracle
    need_step install_shaped_models "into .tools/models: 6 GB of random weights in Llama-3.2-1B's shape"
}
