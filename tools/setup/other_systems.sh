# shellcheck shell=bash
# What Debian's packages are called on systems without apt. macOS has bash 3.2, which this keeps to.

# Prints the names for Homebrew, dnf and pacman. A dash stands for what comes with Xcode's tools.
other_names() { # PACKAGE
    case $1 in
    gcc) echo - gcc gcc ;;
    libc6-dev) echo - glibc-devel glibc ;;
    binutils) echo - binutils binutils ;;
    cmake) echo cmake cmake cmake ;;
    pkg-config) echo pkgconf pkgconf-pkg-config pkgconf ;;
    libjansson-dev) echo jansson jansson-devel jansson ;;
    libedit-dev) echo - libedit-devel libedit ;;
    libpcre2-dev) echo pcre2 pcre2-devel pcre2 ;;
    libutf8proc-dev) echo utf8proc utf8proc-devel libutf8proc ;;
    libcurl4-openssl-dev) echo - libcurl-devel curl ;;
    nettle-dev) echo nettle nettle-devel nettle ;;
    libevent-dev) echo libevent libevent-devel libevent ;;
    libcmocka-dev) echo cmocka libcmocka-devel cmocka ;;
    esac
}

name_packages_for_others() { # PACKAGE...
    local package names for_xcode='' for_brew='' for_dnf='' for_pacman='' unknown=''
    for package; do
        read -r -a names <<<"$(other_names "$package")"
        if ((${#names[@]} == 0)); then
            unknown+=" $package"
            continue
        fi
        if [[ ${names[0]} == - ]]; then for_xcode=yes; else for_brew+=" ${names[0]}"; fi
        for_dnf+=" ${names[1]}" for_pacman+=" ${names[2]}"
    done
    echo "Missing, and for you to install:"
    [[ -z $for_xcode ]] || echo "  on macOS: xcode-select --install"
    [[ -z $for_brew ]] || echo "  with Homebrew: brew install$for_brew"
    [[ -z $for_dnf ]] || echo "  with dnf: sudo dnf install$for_dnf"
    [[ -z $for_pacman ]] || echo "  with pacman: sudo pacman -S --needed$for_pacman"
    [[ -z $unknown ]] || echo "  this system's equivalents of Debian's:$unknown"
}
