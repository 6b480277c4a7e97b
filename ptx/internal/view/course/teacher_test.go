package course

import (
	"io/fs"
	"os"
	"slices"
	"testing"
)

func TestOwnLessonsAreThoseOfTheFolder(t *testing.T) {
	if names, _ := fs.Glob(os.DirFS("../../../../web/lessons"), "*.md"); !slices.Equal(names, ownLessons) {
		t.Errorf("ownLessons should be %q", names)
	}
}
