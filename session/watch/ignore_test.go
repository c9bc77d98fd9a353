package watch

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestIgnoresWhatGitDoes(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs git, and file names that Windows forbids")
	}
	t.Chdir(t.TempDir())
	git := func(stdin string, args ...string) []string {
		cmd := exec.Command("git", append([]string{"-c", "core.excludesFile=" + os.DevNull, "-c", "core.ignoreCase=false"}, args...)...)
		cmd.Stdin = strings.NewReader(stdin)
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("git %v: %v", args, err)
		}
		return strings.Split(string(out), "\x00")
	}
	git("", "init", "--template=")
	write(t, ".gitignore", strings.Join([]string{
		"\ufeffdoc/out", "*$py.class", "out?.js", "c++/", "/top.js", "gen/**", "!gen/keep.js", "**/deep/*.map", "a/**/z.js", "build/", "!build/kept.js",
		`\#hash`, `\!bang`, "# comment", "spaced.js   ", `tail\ `, "v[0-9].js", "w[!0-9].js", "n[[:digit:]].js", "(group).js", "{a,b}.js", "*.gen.js", "vendor", "cache/*", "",
	}, "\r\n"))
	write(t, "src/.gitignore", "/local.js\n!api.gen.js\n!vendor\nsub/\n")
	paths := []string{
		"doc/out", "src/doc/out", "a$py.class", "apy.class", "out1.js", "out.js", "out12.js", "c++/x.js", "c/x.js", "cc/x.js", "src/c++",
		"top.js", "src/top.js", "gen/a.js", "gen/keep.js", "gen/in/keep.js", "deep/a.map", "x/deep/a.map", "x/deep/y/a.map", "a/z.js", "a/b/c/z.js", "b/a/z.js",
		"build/kept.js", "src/build", "#hash", "!bang", "# comment", "spaced.js", "tail ", "tail", "v1.js", "vx.js", "w1.js", "wx.js", "n1.js", "nx.js",
		"(group).js", "group.js", "{a,b}.js", "a.js", "api.gen.js", "src/api.gen.js", "src/b.gen.js", "src/in/api.gen.js", "src/local.js", "src/in/local.js", "local.js",
		"vendor/a.js", "src/vendor/a.js", "src/vendor/b.gen.js", "src/sub/a.js", "sub/a.js", "cache/a/b.js", "src/cache/a.js",
	}
	for _, path := range paths {
		write(t, path, "")
	}
	ignored := git(strings.Join(paths, "\x00"), "check-ignore", "--stdin", "-z")
	files := watching(t, ".")
	for _, path := range paths {
		if watched := files.present[filepath.Join(realPath("."), path)]; watched == slices.Contains(ignored, path) {
			t.Errorf("%q: watched is %t, and so is ignored by git", path, watched)
		}
	}
}
