#!/bin/sh
# Fills corpus/ from the project's own features and steps.
set -eu
cd "$(dirname "$0")"
mkdir -p corpus/features corpus/statements corpus/patterns corpus/otlp

git ls-files '../*.feature' '../*.feature.md' | xargs cat | sed 's/^ *//' >corpus/lines
git ls-files '../*.feature' '../*.feature.md' | while read -r file; do
    cp "$file" "corpus/features/$(echo "$file" | tr -c 'a-z0-9\n' _)"
done
git ls-files '../features/*.feature' | xargs grep -h '^ *[a-z]' | split -l 4 -a 3 - corpus/statements/seed-

# Each phrase of the core steps stands over the lines that start with its first word.
sed -n 's/.*\.\(step\|compound\)("\([^"]*\)".*/\2/p' ../steppers/src/*.rs | while read -r phrase; do
    { echo "$phrase"; grep -m 3 "^${phrase%% *} " corpus/lines || true; } >"corpus/patterns/$(echo "$phrase" | tr -c 'a-z\n' _)"
done
printf 'I have/eat {int} fig(s) in {string} at {float} {word} {}\nI eat 2 figs in "May" at 1.5 p each\n' >corpus/patterns/expression
printf '@a and not (@b or @lock\\(db\\))\n@a @b\n' >corpus/patterns/tags
rm corpus/lines

id=00112233445566778899aabbccddeeff
cat >corpus/otlp/json <<END
{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]},"scopeSpans":[{"spans":[
{"traceId":"$id","spanId":"0011223344556677","parentSpanId":"8899aabbccddeeff","name":"GET /?token=abcdef","kind":2,
"startTimeUnixNano":"1","endTimeUnixNano":"2","status":{"code":2},"events":[{"attributes":[{"key":"exception.message","value":{"intValue":"1"}}]}],
"attributes":[{"key":"http.request.header.cookie","value":{"arrayValue":{"values":[{"stringValue":"a=b"},{"doubleValue":1.5}]}}},
{"key":"k","value":{"kvlistValue":{"values":[{"key":"password","value":{"bytesValue":"AAEC"}}]}}}]}]}]}]}
END
printf '\n\070\022\066\022\064\n\0200123456789abcdef\022\01001234567\042\010abcdefgh\052\001n\112\011\n\001k\022\004\n\002hi' >corpus/otlp/protobuf
gzip <corpus/otlp/protobuf >corpus/otlp/gzip
{ printf '\0\0\0\0\072'; cat corpus/otlp/protobuf; } >corpus/otlp/grpc
