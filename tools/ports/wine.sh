#!/usr/bin/env bash
# Runs a Windows program under wine, which keeps its files in .tools/ and not in the user's home.
#
# Usage: tools/ports/wine.sh PROGRAM [ARGUMENT...]
WINEPREFIX=$(realpath "$(dirname "$0")/../../.tools")/wine
# The overrides stop wine from offering to download .NET and a browser, and from adding to the
# desktop's menus. With no debugger, a crash ends the program at once.
export WINEPREFIX WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe='
export LC_ALL=C.UTF-8 # in which wine spells the names of files

# Debian's server ends with its last program, and one that starts just then fails. This one lingers
# for some seconds. It starts only if none is running, and wine's services start with it, away from
# the pipes on which a caller waits.
mkdir -p "$WINEPREFIX"
{ wineserver -p5 && wine wineboot; } </dev/null >/dev/null 2>&1
exec wine "$@"
