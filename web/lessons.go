//go:build !js

package web

import (
	"embed"
	"encoding/json"
	"io/fs"

	"github.com/warpglass/warpglass/web/internal/course"
)

//go:embed lessons/*.md
var ownLessons embed.FS

// LessonOptions say what RenderLessons reads and how the page presents it.
type LessonOptions struct {
	Files fs.FS  // the lessons, as docs/teaching.md describes them
	Dir   string // what messages call that folder
	Title string // optional: the course's name
	Only  bool   // leave out Warpglass's own lessons
}

// RenderLessons runs and renders a teacher's lessons, and returns the page's assets that they
// replace. An error has a line for each mistake in them, which begins with the file and line.
func RenderLessons(options LessonOptions) (assets map[string][]byte, err error) {
	var own []string
	if !options.Only {
		own, _ = fs.Glob(ownLessons, "lessons/*")
	}
	c, err := course.Read(options.Files, options.Dir, own...)
	if err != nil {
		return nil, err
	}
	c.Title, assets = options.Title, map[string][]byte{}
	if options.Only {
		assets[course.LessonsAsset] = []byte(course.Empty)
	}
	assets[course.TeacherAsset], err = json.Marshal(c)
	return assets, err
}
