# shellcheck shell=bash
# Paths and messages that every script shares. Source it.

WAVEMETER_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
WAVEMETER_CACHE=${WAVEMETER_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/wavemeter}
export WAVEMETER_ROOT WAVEMETER_CACHE

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}
