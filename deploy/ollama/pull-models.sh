#!/bin/sh
# Pulls the models that Ollama is to serve. One that is there is left alone, so a restart needs no network.
set -eu

case "$(printf %s "$NIGHTLOOM_DOWNLOADS" | tr '[:upper:]' '[:lower:]')" in off | false | no | 0) exit ;; esac
[ -z "$NIGHTLOOM_MODEL_URL" ] || exit 0

for model in "${NIGHTLOOM_MODEL:-qwen3.5:0.8b}" $NIGHTLOOM_EMBED_MODEL; do
  ollama show "$model" >/dev/null 2>&1 || ollama pull "$model"
done
