#!/usr/bin/env bash
# The allocators, their own readers and the compiler that test/native runs.
set -euo pipefail

packages=(g++ binutils libjemalloc2 libjemalloc-dev google-perftools)
dpkg --status "${packages[@]}" >/dev/null 2>&1 && exit
as_root=$([ "$(id -u)" = 0 ] || echo sudo)
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}"
