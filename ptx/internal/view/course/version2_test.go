package course

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/warpglass/warpglass/internal/toolkit"
)

const (
	cudaStart    = "extern \"C\" __global__ void k(unsigned* x) {\n}\n"
	cudaSolution = "extern \"C\" __global__ void k(unsigned* x) {\n  *x = 7;\n}\n"
)

// kept is PTX as --keep-ptx saves it for a source.
func kept(ptx, source string) string {
	return ptx + fmt.Sprintf("// Compiled for sm_80 from the source whose SHA-256 begins %.12x.\n", sha256.Sum256([]byte(source)))
}

// bilingual is the sample with a form in CUDA C, whose fields are at lines 25 to 28.
func bilingual() map[string]string {
	texts := maps.Clone(sample)
	texts["1-seven.md"] = strings.NewReplacer("version: 1", "version: 2", "hint: Use `st`.\n",
		"hint.ptx: Use `st`.\nstart: start.cu\nsolution: solution.cu\ntext.cuda: Assign.\nrequire.cuda: localBytes = 0\n").Replace(lesson)
	texts["start.cu"], texts["start.cu.ptx"] = cudaStart, kept(start, cudaStart)
	texts["solution.cu"], texts["solution.cu.ptx"] = cudaSolution, kept(sample["solution.ptx"], cudaSolution)
	return texts
}

func withoutCompiler(t *testing.T) {
	t.Helper()
	for _, name := range []string{"PATH", "CUDA_HOME", "CUDA_PATH"} {
		t.Setenv(name, "")
	}
}

func TestAnExerciseInBothLanguages(t *testing.T) {
	withoutCompiler(t)
	texts := bilingual()
	for _, name := range []string{"solution.cu", "solution.cu.ptx"} {
		texts[name] = "\uFEFF" + strings.ReplaceAll(texts[name], "\n", "\r\n")
	}
	ptx := mustRead(t, folderOf(texts)).Lessons[0].Parts[2].Card
	cuda := ptx.InCUDA
	if ptx.Exercise.InCUDA() || len(ptx.HintsHTML) != 1 || len(ptx.Facts) != 4 || !strings.Contains(ptx.TextHTML, "Store 7") {
		t.Errorf("%+v", ptx)
	}
	if cuda.ID != ptx.ID || cuda.Exercise.Arch != "sm_80" || cuda.Source.Text != cudaStart || cuda.SolutionSource.Text != cudaSolution || cuda.PTX != start ||
		cuda.HintsHTML != nil || cuda.TextHTML != "<p>Assign.</p>\n" ||
		strings.Join(cuda.Facts, "; ") != "Compiles; Runs to its end with no findings; Right results; Sectors stored: at most 1; Bytes of local memory: 0" {
		t.Errorf("%+v", cuda)
	}
}

func TestMistakesOfVersion2(t *testing.T) {
	const md = "1-seven.md"
	for _, c := range []struct{ file, old, new, want string }{
		{md, "version: 2", "version: 1", md + `:24: hint.ptx: this needs "version: 2"`},
		{md, "hint.ptx", "hint.hip", md + ":24: hint.hip: only .ptx or .cuda"},
		{md, "solution: solution.cu\n", "", md + `:16: this exercise block needs the field "solution"`},
		{md, "solution: solution.cu", "start: solution.cu", md + ":26: start: given twice"},
		{md, "start: start.cu\nsolution: solution.cu\n", "", md + ":26: require.cuda: the exercise has no start and solution"},
		{md, "start: start.cu", "start: solution.cu", md + ":25: start: the starting point already passes"},
		{md, "localBytes = 0", "localBytes = 4", md + ":28: require.cuda: the solution does not meet this"},
		{md, "localBytes = 0", "microseconds <= 9", md + `:28: require.cuda: a time needs the field "estimate"`},
		{md, "localBytes = 0", "microseconds <= 0.001\nestimate: launch.json", md + ":28: require.cuda: the solution does not meet this"},
		{md, "require.cuda: localBytes = 0", "estimate: start.ptx", "start.ptx:1: "},
		{md, "shows: x[0] = 7", "shows: microseconds >= 1000\nestimate: launch.json", md + ":13: shows: the simulator gives "},
		{md, "*text*", `$\frac{1}{2$`, md + ":7: the braces of this formula do not match"},
		{md, "*text*", "![](a.svg)", "a.svg:2: browsers load nothing for a picture"},
		{md, "*text*", "![](b.svg)", "b.svg:1: an SVG picture begins with"},
		{md, "*text*", "![](c.svg)", "c.svg:2: XML syntax error"},
	} {
		texts := bilingual()
		texts["a.svg"], texts["b.svg"], texts["c.svg"] = svgStart+"\n<image href='photo.png'/></svg>", "<svg></svg>", svgStart+"\n<g></svg>"
		texts[c.file] = strings.Replace(texts[c.file], c.old, c.new, 1)
		if _, err := Read(folderOf(texts), ""); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("with %q: %v\nwant %s", c.new, err, c.want)
		}
	}
}

func TestPTXOfAnotherTextIsNeverUsed(t *testing.T) {
	texts := bilingual()
	texts["solution.cu"] = strings.Replace(cudaSolution, "7", "8", 1)
	withoutCompiler(t)
	if toolkit.Survey(t.Context()).Compiler != nil {
		t.Skip("NVRTC is among the system's libraries")
	}
	if _, err := Read(folderOf(texts), ""); err == nil || !strings.HasPrefix(err.Error(), "1-seven.md:26: solution: solution.cu must be compiled") {
		t.Error(err)
	}
}

func TestCompilingALesson(t *testing.T) {
	if toolkit.Survey(t.Context()).Compiler == nil {
		t.Skip("there is no CUDA compiler")
	}
	texts := bilingual()
	for body, want := range map[string]string{"*y = 7": "solution.cu:2: ", "atomicAdd(x + 1, 7)": "solution.cu:2: "} {
		texts["solution.cu"] = strings.Replace(cudaSolution, "*x = 7", body, 1)
		if _, err := Read(folderOf(texts), ""); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: %v", body, err)
		}
	}
	texts["solution.cu"] = strings.Replace(cudaSolution, "*x = 7", "atomicAdd(x, 7)", 1)
	if _, err := Render(Options{Files: folderOf(texts), Keep: func(name, ptx string) error { texts[name] = ptx; return nil }}); err != nil {
		t.Fatal(err)
	}
	withoutCompiler(t)
	solution := mustRead(t, folderOf(texts)).Lessons[0].Parts[2].Card.InCUDA.Exercise.Solution
	if !strings.Contains(solution, ".global.add.u32") || headerFolder().MatchString(solution) {
		t.Error(solution)
	}
}

const svgStart = `<svg xmlns="http://www.w3.org/2000/svg">`

func TestFormulasAndDrawings(t *testing.T) {
	inline := func(tex string) string { return `<span class="lessons-formula">` + tex + "</span>" }
	displayed := func(tex string) string {
		return `<p><span class="lessons-formula lessons-displayed">` + tex + "</span></p>"
	}
	render := func(version int, markdown string) string {
		texts := map[string]string{"a.md": fmt.Sprintf("---\nversion: %d\ntitle: A\n---\n%s", version, markdown), "a.svg": svgStart + "</svg>"}
		return mustRead(t, folderOf(texts)).Lessons[0].Parts[0].HTML
	}
	for markdown, want := range map[string]string{
		"![the *`x` axis*](a.svg)":   `alt="the x axis"`,
		"$a_1 * b_1 * c$":            inline("a_1 * b_1 * c"),
		"so $a <\nb$ holds":          "so " + inline("a &lt;\nb") + " holds",
		"$`a*b`$":                    inline("a*b"),
		`$\$5 \{$`:                   inline(`\$5 \{`),
		"$$\nx \\\\ y\n$$":           displayed(`x \\ y`),
		"```math\n</span>\n```":      displayed("&lt;/span&gt;"),
		"$5 or $6, and $7-$8":        "<p>$5 or $6, and $7-$8</p>",
		"$L__BB0_1 and `$L__BB0_2`":  "<p>$L__BB0_1 and <code>$L__BB0_2</code></p>",
		`\$x\$ and $ y$`:             "<p>$x$ and $ y$</p>",
		"## On $n$":                  `<h3 id="lessons/a/on-n">`,
		"![a \"box\"](a.svg)":        `<img src="data:image/svg+xml;base64,PHN2Zy`,
		"[a](data:image/svg+xml;,x)": `<a href="">`,
	} {
		if got := render(2, markdown); !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q", markdown, got, want)
		}
	}
	if got := render(1, "$a$ $$b$$\n```math\nc\n```"); got != "<p>$a$ $$b$$</p>\n<pre><code>c\n</code></pre>\n" {
		t.Errorf("version 1 has no formulas, yet gives %q", got)
	}
}

func FuzzProse(f *testing.F) {
	f.Add("$a\\$ $$b\nc$$ `$` ![](a.svg)\n> $x\n> y$", svgStart+"<use href='#a'/></svg>")
	f.Fuzz(func(t *testing.T, markdown, drawing string) {
		c, err := Read(folderOf(map[string]string{"a.md": "---\nversion: 2\ntitle: A\n---\n" + markdown, "a.svg": drawing}), "")
		for i := 0; err == nil && i < len(c.Lessons[0].Parts); i++ {
			if html := c.Lessons[0].Parts[i].HTML; strings.Contains(html, "<script") || strings.Contains(html, "<svg") {
				t.Error(html)
			}
		}
	})
}
