#!/usr/bin/env bash
# Makes the committed records again. Needs clang, its profile runtime and llvm-profdata.
set -euo pipefail
cd "$(dirname "$0")"
suffix=${LLVM_SUFFIX--22}
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

cd signal
"clang++$suffix" -O2 -fprofile-generate ./*.cc -o "$scratch/train"
LLVM_PROFILE_FILE=$scratch/train.profraw "$scratch/train" >/dev/null
"llvm-profdata$suffix" merge "$scratch/train.profraw" -o "$scratch/train.profdata"
mkdir -p remarks
for source in *.cc; do
  "clang++$suffix" -O2 -gline-tables-only -fprofile-use="$scratch/train.profdata" -c "$source" -o "$scratch/unit.o" \
    -foptimization-record-file="remarks/${source%.cc}.opt.yaml"
done

cd ../opencl
mkdir -p remarks
"clang$suffix" -x cl -cl-std=CL2.0 -O2 -c blur.cl -o "$scratch/unit.o" -foptimization-record-file=remarks/blur.opt.yaml
