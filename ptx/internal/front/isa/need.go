package isa

import (
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
)

// Arch is a target architecture such as sm_90a.
type Arch struct {
	SM     int
	Suffix string // "a" for one chip's own features, "f" for its family's, or empty
}

// ParseArch reads "sm_90a", "compute_90a" or "90a".
func ParseArch(name string) (Arch, bool) {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "sm_"), "compute_")
	digits := strings.TrimRight(name, "af")
	sm, err := strconv.Atoi(digits)
	return Arch{sm, name[len(digits):]}, err == nil
}

func (a Arch) String() string { return "sm_" + strconv.Itoa(a.SM) + a.Suffix }

var firstVersions = map[int]syntax.Version{
	10: 10, 11: 10, 12: 12, 13: 12, 20: 20, 21: 20, 30: 30, 32: 40, 35: 31, 37: 41, 50: 40, 52: 41, 53: 42,
	60: 50, 61: 50, 62: 50, 70: 60, 72: 61, 75: 63, 80: 70, 82: 62, 86: 71, 87: 74, 88: 73, 89: 78, 90: 78,
	100: 86, 101: 86, 103: 88, 110: 90, 120: 87, 121: 88,
}

// FirstVersion returns the PTX version that brought the architecture, or zero if none has.
func (a Arch) FirstVersion() syntax.Version {
	first := firstVersions[a.SM]
	switch {
	case a.Suffix == "" || first == 0:
		return first
	case a.Suffix == "a" && a.SM >= 90:
		return max(first, 80)
	case a.Suffix == "f" && a.SM >= 100:
		return max(first, 88)
	}
	return 0
}

// Offers reports whether code for this architecture may use what another one brought.
func (a Arch) Offers(origin Arch) bool {
	if origin.Suffix == "" {
		return a.SM >= origin.SM
	}
	if a.SM == 101 { // sm_110's name before PTX 9.0
		a.SM = 110
	}
	if origin.Suffix == "a" {
		return a == origin
	}
	return a.Suffix != "" && a.SM/10 == origin.SM/10 && a.SM >= origin.SM
}

// Need is what a feature asks of a module's header. Its zero value asks nothing.
type Need struct {
	Version syntax.Version
	Archs   []Arch // any one of them, or a later one that offers as much
}

// RunsOn reports whether the architecture has the feature.
func (n Need) RunsOn(a Arch) bool { return len(n.Archs) == 0 || slices.ContainsFunc(n.Archs, a.Offers) }

// Targets names the architectures in words, as "sm_80 or later".
func (n Need) Targets() string {
	if len(n.Archs) == 0 {
		return ""
	}
	if n.Archs[0].Suffix == "" {
		return n.Archs[0].String() + " or later"
	}
	names := make([]string, len(n.Archs))
	for i, a := range n.Archs {
		names[i] = a.String()
	}
	return strings.Join(names, " or ")
}

// readNeed reads "7.8", "7.8/90" or "8.6/100f,110f".
func readNeed(text string) Need {
	if text == "" {
		return Need{}
	}
	version, archs, _ := strings.Cut(text, "/")
	need := Need{Version: syntax.Version(must(strconv.Atoi(strings.Replace(version, ".", "", 1))))}
	for name := range strings.FieldsFuncSeq(archs, func(r rune) bool { return r == ',' }) {
		arch, _ := ParseArch(name)
		need.Archs = append(need.Archs, arch)
	}
	return need
}
