#!/usr/bin/env bash
# Makes stand-ins for the libraries that Homebrew would supply, so that libfulmen_llm and the command
# can be linked for macOS on Linux. Each has this system's headers, and the names of the symbols in
# this system's library but none of its code. Any other symbol must then be one that macOS has.
#
# Usage: tools/ports/macos-stand-ins.sh FOLDER {arm64|x86_64}    FOLDER gets pkg-config's files
set -euo pipefail
folder=$1 processor=$2
[[ ! -e $folder/.complete ]] || exit 0

borrow_headers() { # HEADER...    each a file, or a folder and a file in it
    local header path
    for header; do
        path=$(echo "#include <$header>" | cc -M -MG -DPCRE2_CODE_UNIT_WIDTH=8 -x c - |
            grep -o "/[^ ]*/$header" | sed -n 1p)
        ln -sfn "${path%"$header"}${header%%/*}" "$folder/include/"
    done
}

stand_in() { # PACKAGE LIBRARY
    local symbols
    symbols=$(nm -D --defined-only --without-symbol-versions \
        "$(pkg-config --variable=libdir "$1")/lib$2.so" | awk '$2 != "A" { printf "_%s, ", $3 }')
    cat >"$folder/lib$2.tbd" <<END
--- !tapi-tbd
tbd-version: 4
targets: [ $processor-macos ]
install-name: /opt/homebrew/lib/lib$2.dylib
exports:
  - targets: [ $processor-macos ]
    symbols: [ ${symbols%, } ]
...
END
    cat >"$folder/$1.pc" <<END
Name: $1
Description: a stand-in
Version: $(pkg-config --modversion "$1")
Cflags: -I$folder/include
Libs: -L$folder -l$2
END
}

mkdir -p "$folder/include"
borrow_headers pcre2.h utf8proc.h jansson.h jansson_config.h histedit.h curl/curl.h \
    nettle/sha2.h event2/http.h
# NumPy's headers were configured for Linux, where this one has another name.
echo '#include <machine/endian.h>' >"$folder/include/endian.h"
stand_in libpcre2-8 pcre2-8
stand_in libutf8proc utf8proc
stand_in jansson jansson
stand_in libedit edit
stand_in libcurl curl
stand_in nettle nettle
stand_in libevent event
stand_in libevent_pthreads event_pthreads
touch "$folder/.complete"
