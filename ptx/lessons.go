package ptx

import (
	"github.com/warpglass/warpglass/internal/exercise"
	"github.com/warpglass/warpglass/ptx/internal/run/grade"
)

// VetForLesson runs a lesson's kernel or exercise to see that it is as claimed. Its types are
// internal, since it only serves package web.
func VetForLesson[T exercise.Kernel | exercise.Exercise](subject T) (exercise.Vetted, error) {
	if kernel, ok := any(subject).(exercise.Kernel); ok {
		return grade.VetKernel(kernel)
	}
	return grade.VetExercise(any(subject).(exercise.Exercise))
}
