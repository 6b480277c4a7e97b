// Command makedist packs release archives into dist/. "make dist" runs it once the page is built.
package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

var targets = []struct{ system, arch, flavour, tags string }{
	{"linux", "amd64", "", ""},
	{"linux", "arm64", "", ""},
	{"linux", "amd64", "-static", ",nogpu"},
	{"darwin", "amd64", "", ""},
	{"darwin", "arm64", "", ""},
	{"windows", "amd64", "", ""},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: makedist VERSION PAGE-FOLDER [BUILD-FLAG...]")
	}
	version, page, flags := os.Args[1], os.Args[2], os.Args[3:]
	err := pack("warpglass-"+version+"-site", ".zip", func(dir string) error { return os.CopyFS(dir, os.DirFS(page)) })
	for _, target := range targets {
		extension := ".tar.gz"
		if target.system == "windows" {
			extension = ".zip"
		}
		name := "warpglass-" + version + "-" + target.system + "-" + target.arch + target.flavour
		err = errors.Join(err, pack(name, extension, func(dir string) error {
			build := exec.Command("go", append([]string{"build", "-tags", "embedpage" + target.tags, "-o", dir + "/"}, flags...)...)
			build.Env, build.Stderr = append(os.Environ(), "GOOS="+target.system, "GOARCH="+target.arch), os.Stderr
			return errors.Join(build.Run(), os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs")), copyFile("README.md", dir))
		}))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func copyFile(name, dir string) error {
	content, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), content, 0o644)
}

// pack writes an archive of one folder, which holds the licence and what fill puts there.
func pack(name, extension string, fill func(dir string) error) error {
	log.Print("dist/", name, extension)
	stage, err := os.MkdirTemp("", "warpglass-dist")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(stage) }()
	dir := filepath.Join(stage, name)
	if err := errors.Join(os.MkdirAll("dist", 0o755), os.Mkdir(dir, 0o755), copyFile("LICENSE", dir), fill(dir)); err != nil {
		return err
	}
	out, err := os.Create(filepath.Join("dist", name+extension))
	if err != nil {
		return err
	}
	return errors.Join(archive(out, extension, os.DirFS(stage)), out.Close())
}

func archive(out io.Writer, extension string, files fs.FS) error {
	if extension == ".zip" {
		writer := zip.NewWriter(out)
		return errors.Join(writer.AddFS(files), writer.Close())
	}
	compressor := gzip.NewWriter(out)
	writer := tar.NewWriter(compressor)
	return errors.Join(writer.AddFS(files), writer.Close(), compressor.Close())
}
