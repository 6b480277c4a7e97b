package source

import (
	"strings"
	"testing"
)

func TestColumnsCountUTF16Units(t *testing.T) {
	line := strings.Repeat("aé😀", 1000)
	text := Plain("é\n" + line + "x")
	for offset, want := range map[int32]Point{0: {1, 1}, 2: {1, 2}, 3: {2, 1}, 3 + 7*300 + 3: {2, 4*300 + 3}, 3 + 7000: {2, 4001}} {
		if got := text.Point(offset); got != want || text.Offset(got) != offset {
			t.Errorf("offset %d is at %v, want %v; and back at %d", offset, got, want, text.Offset(got))
		}
	}
}
