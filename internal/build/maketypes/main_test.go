package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestDeclarationsDescribeTheJSON(t *testing.T) {
	const want = `Calls = { text: [string, Uint8Array<ArrayBuffer>]; find: [number, Note | null]; }
Note = { name: string; next?: Note; bits: string; Tones: (Tone)[]%s; pair: [number, number, ]; counts?: Partial<Record<Tone, number>>; line: number; }
Tone = loud | soft`
	sample := load("./testdata/sample")
	plain := strings.NewReplacer(`import("go/sample").`, "", `"`, "")
	for nulls, nilList := range map[nullRule]string{filled: "", asSent: " | null"} {
		d := declarations{}
		d.addCalls(sample, nulls)
		for line := range strings.SplitSeq(fmt.Sprintf(want, nilList), "\n") {
			if got := strings.Join(strings.Fields(plain.Replace(d.String())), " "); !strings.Contains(got, "type "+line+";") {
				t.Errorf("%s\nlacks %s", got, line)
			}
		}
	}
}
