package raycast

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestHitOnOneTriangle(t *testing.T) {
	s := New([]Triangle{{{math.NaN()}, {1, 0, 0}, {0, 1, 0}}, {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}})
	above, below, down, up := Vector{0.25, 0.5, 4}, Vector{0.25, 0.5, -1}, Vector{0, 0, -2}, Vector{0, 0, 1}
	for name, c := range map[string]struct {
		ray  Ray
		want Hit
	}{
		"front":        {Ray{Origin: above, Direction: down, Far: 9}, Hit{1, 2, 0.25, 0.5, false}},
		"back":         {Ray{Origin: below, Direction: up, Far: math.Inf(1), CullFront: true}, Hit{1, 1, 0.25, 0.5, true}},
		"culled front": {ray: Ray{Origin: above, Direction: down, Far: 9, CullFront: true}},
		"culled back":  {ray: Ray{Origin: below, Direction: up, Far: 9, CullBack: true}},
		"too short":    {ray: Ray{Origin: above, Direction: down, Far: 1}},
		"starts late":  {ray: Ray{Origin: above, Direction: down, Near: 3, Far: 9}},
		"points away":  {ray: Ray{Origin: above, Direction: up, Far: 9}},
		"no direction": {ray: Ray{Origin: above, Far: 9}},
	} {
		if got, found := s.Trace(c.ray); found != (c.want != Hit{}) || found && got != c.want {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, found, c.want)
		}
	}
}

func randomVector(r *rand.Rand) Vector {
	return Vector{float64(r.Float32()), float64(r.Float32()), float64(r.Float32())}
}

func TestTreeAgreesWithTryingEveryTriangle(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	triangles := make([]Triangle, 100)
	for i := range triangles {
		triangles[i] = Triangle{randomVector(r), randomVector(r), randomVector(r)}
	}
	s := New(append(triangles, triangles...))
	for range 500 {
		ray := Ray{Origin: randomVector(r), Direction: minus(randomVector(r), randomVector(r)), Far: r.Float64()}
		want := Hit{Triangle: len(s.Triangles), Distance: ray.Far}
		for i := range s.Triangles {
			s.try(i, &ray, &want)
		}
		if got, _ := s.Trace(ray); got != want {
			t.Fatalf("%+v: got %+v, want %+v", ray, got, want)
		}
	}
}

func TestNoRaySlipsThroughASharedEdge(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	s := New([]Triangle{{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}}, {{0, 0, 0}, {1, 1, 0}, {0, 1, 0}}})
	for range 1000 {
		origin, along := randomVector(r), 0.1+0.8*r.Float64()
		if _, found := s.Trace(Ray{Origin: origin, Direction: minus(Vector{along, along, 0}, origin), Far: 2}); !found {
			t.Fatalf("the ray from %v to %v on the diagonal misses", origin, along)
		}
	}
}
