// Package raycast finds the nearest triangle along a ray, for the simulator's model of OptiX.
//
// Every product is converted explicitly, so that no host fuses it into a sum and all agree.
package raycast

import (
	"cmp"
	"math"
	"slices"
)

// Vector is a point or a direction.
type Vector [3]float64

// Triangle is three corners. Its front is the side from which they go anticlockwise.
type Triangle [3]Vector

// Ray is the points Origin + t×Direction, for t from Near to Far.
type Ray struct {
	Origin, Direction   Vector
	Near, Far           float64
	CullFront, CullBack bool
}

// Hit is where a ray meets a triangle.
type Hit struct {
	Triangle int // its index
	Distance float64
	U, V     float64 // the weights of the second and the third corner
	Back     bool
}

// Scene is triangles in a tree of bounding boxes.
type Scene struct {
	Triangles []Triangle
	root      *node
}

type node struct {
	low, high Vector
	triangles []int // of a leaf
	halves    [2]*node
}

const leafSize = 4

// New arranges triangles for tracing. No ray hits one that has an infinite or NaN corner.
func New(triangles []Triangle) *Scene {
	s := &Scene{Triangles: triangles}
	var finite []int
	for i, t := range triangles {
		if size := dot(t[0], t[0]) + dot(t[1], t[1]) + dot(t[2], t[2]); size <= math.MaxFloat64 {
			finite = append(finite, i)
		}
	}
	if len(finite) > 0 {
		s.root = s.build(finite)
	}
	return s
}

// build halves the triangles along the longest side of their box.
func (s *Scene) build(triangles []int) *node {
	first := s.Triangles[triangles[0]][0]
	n, longest := &node{low: first, high: first}, 0
	for axis := range n.low {
		for _, i := range triangles {
			for _, corner := range &s.Triangles[i] {
				n.low[axis], n.high[axis] = min(n.low[axis], corner[axis]), max(n.high[axis], corner[axis])
			}
		}
		if n.high[axis]-n.low[axis] > n.high[longest]-n.low[longest] {
			longest = axis
		}
	}
	if len(triangles) <= leafSize {
		n.triangles = triangles
		return n
	}
	slices.SortFunc(triangles, func(i, j int) int { return cmp.Compare(s.Triangles[i][0][longest], s.Triangles[j][0][longest]) })
	n.halves = [2]*node{s.build(triangles[:len(triangles)/2]), s.build(triangles[len(triangles)/2:])}
	return n
}

// Trace returns the nearest hit. Of equally near triangles it takes the first.
func (s *Scene) Trace(ray Ray) (hit Hit, found bool) {
	hit = Hit{Triangle: len(s.Triangles), Distance: ray.Far}
	if s.root != nil {
		s.search(s.root, &ray, &hit)
	}
	return hit, hit.Triangle < len(s.Triangles)
}

func (s *Scene) search(n *node, ray *Ray, best *Hit) {
	if !n.crossedBy(ray, best.Distance) {
		return
	}
	for _, i := range n.triangles {
		s.try(i, ray, best)
	}
	if n.triangles == nil {
		s.search(n.halves[0], ray, best)
		s.search(n.halves[1], ray, best)
	}
}

// crossedBy errs towards yes, so that rounding never loses a hit on the box's surface.
func (n *node) crossedBy(ray *Ray, far float64) bool {
	const slack = 1e-9
	near := ray.Near
	for axis, origin := range ray.Origin {
		if direction := ray.Direction[axis]; direction != 0 {
			a, b := (n.low[axis]-origin)/direction, (n.high[axis]-origin)/direction
			near, far = max(near, min(a, b)), min(far, max(a, b))
		} else if origin < n.low[axis] || origin > n.high[axis] {
			return false
		}
	}
	return near <= far+float64(math.Abs(far)*slack)
}

// try judges on which side of each edge the ray passes. Two triangles compute the very same number
// for an edge that they share, but for its sign, so no ray slips between them.
func (s *Scene) try(i int, ray *Ray, best *Hit) {
	t := &s.Triangles[i]
	a, b, c := minus(t[0], ray.Origin), minus(t[1], ray.Origin), minus(t[2], ray.Origin)
	w, u, v := dot(ray.Direction, cross(b, c)), dot(ray.Direction, cross(c, a)), dot(ray.Direction, cross(a, b))
	sum := w + u + v
	if min(w, u, v) < 0 && max(w, u, v) > 0 || sum == 0 || sum > 0 && ray.CullBack || sum < 0 && ray.CullFront {
		return
	}
	distance := dot(a, cross(b, c)) / sum
	if distance >= ray.Near && (distance < best.Distance || distance == best.Distance && i < best.Triangle) {
		*best = Hit{Triangle: i, Distance: distance, U: math.Abs(u / sum), V: math.Abs(v / sum), Back: sum > 0}
	}
}

func minus(a, b Vector) Vector { return Vector{a[0] - b[0], a[1] - b[1], a[2] - b[2]} }

func dot(a, b Vector) float64 { return float64(a[0]*b[0]) + float64(a[1]*b[1]) + float64(a[2]*b[2]) }

func cross(a, b Vector) Vector {
	return Vector{
		float64(a[1]*b[2]) - float64(a[2]*b[1]),
		float64(a[2]*b[0]) - float64(a[0]*b[2]),
		float64(a[0]*b[1]) - float64(a[1]*b[0]),
	}
}
