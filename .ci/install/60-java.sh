#!/usr/bin/env bash
# The JDK that test/java runs.
set -euo pipefail

if ! command -v javac >/dev/null || ! command -v jfr >/dev/null; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends openjdk-17-jdk-headless
fi
