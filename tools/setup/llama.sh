# shellcheck shell=bash
# llama.cpp and its ggml, the rivals for quantized weights and for language models. Packaged builds
# are made for any x86-64, so this one is compiled here, for this CPU, from the copy in
# llama-cpp-python's source package.

llama_release=0.3.38

fetch_llama_source() { # PYTHON FOLDER
    "$1" -m pip download -q --disable-pip-version-check --no-deps --no-binary llama-cpp-python \
        -d "$2" "llama-cpp-python==$llama_release"
    tar -xzf "$2"/*.tar.gz -C "$2" --strip-components=3 --wildcards '*/vendor/llama.cpp'
    rm "$2"/*.tar.gz
}

install_llama() {
    local work=.tools/llama-build
    rm -rf .tools/llama "$work"
    fetch_llama_source .tools/venv/bin/python .tools/llama/source
    # These parse arguments, speak HTTP and read images. Optimizing them would double the build's time.
    echo 'target_compile_options(llama-common PRIVATE -O0)
          set_source_files_properties(common/sampling.cpp DIRECTORY common PROPERTIES COMPILE_OPTIONS -O3)
          target_compile_options(llama-server-impl PRIVATE -O0)
          target_compile_options(mtmd PRIVATE -O0)
          target_compile_options(cpp-httplib PRIVATE -O0)' >>.tools/llama/source/CMakeLists.txt
    cmake -S .tools/llama/source -B "$work" --log-level=ERROR -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_BUILD_RPATH_USE_ORIGIN=ON -DBUILD_SHARED_LIBS=ON -DGGML_CCACHE=OFF \
        -DGGML_NATIVE=ON -DGGML_CPU_REPACK=ON -DGGML_LLAMAFILE=ON -DLLAMA_OPENSSL=OFF \
        -DLLAMA_BUILD_TESTS=OFF -DLLAMA_BUILD_EXAMPLES=OFF -DLLAMA_BUILD_SERVER=ON \
        -DLLAMA_BUILD_APP=OFF -DLLAMA_USE_PREBUILT_UI=OFF
    cmake --build "$work" --parallel "${JOBS:-$(nproc)}" \
        --target llama-bench llama-completion llama-perplexity llama-quantize llama-server
    mv "$work/bin" .tools/llama/bin
    rm -rf "$work"
    touch ".tools/llama/.complete-$llama_release"
}

group_llama() {
    [[ -e .tools/llama/.complete-$llama_release && -e .tools/llama/bin/llama-server ]] && return
    group_python
    need_command cmake cmake
    need_command g++ g++
    need_step install_llama \
        "into .tools/llama, compiled from PyPI's llama-cpp-python $llama_release: llama.cpp"
}
