package watch

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// expectChanges gathers changes until it has had all that are wanted, and fails on any other.
func expectChanges(t *testing.T, files *Files, want ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for missing := slices.Clone(want); len(missing) > 0; {
		changed := relative(files.Next(ctx))
		if len(changed) == 0 {
			t.Fatalf("no change of %v was reported", missing)
		}
		for _, path := range changed {
			if !slices.Contains(want, filepath.ToSlash(path)) {
				t.Fatalf("%s was reported", path)
			}
			missing = slices.DeleteFunc(missing, func(wanted string) bool { return wanted == filepath.ToSlash(path) })
		}
	}
}

func watching(t *testing.T, paths ...string) *Files {
	t.Helper()
	files, err := NewFiles(paths, []string{"session.jsonl"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = files.Close() })
	return files
}

func TestOnlySourcesCount(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, ".gitignore", "\ufeffdist/\r\n# built\r\n*.gen.js\r\n!keep.gen.js\r\n")
	write(t, "src/.gitignore", "/local.js\n")
	write(t, "node_modules/left/index.js", "")
	write(t, ".git/HEAD", "")
	files := watching(t, ".")
	for _, path := range []string{
		"dist/main.js", "src/a.gen.js", "src/local.js", "node_modules/left/index.js", ".git/HEAD", "src/.main.js.swp", "server.log", "session.jsonl",
		"src/keep.gen.js", ".env", "src/new/deep/tool.js",
	} {
		write(t, path, "1")
	}
	expectChanges(t, files, "src/keep.gen.js", ".env", "src/new/deep/tool.js")
}

func TestAFileThatCameAndWentIsNoChange(t *testing.T) {
	t.Chdir(t.TempDir())
	files := watching(t, ".")
	write(t, "sedA1b2C3", "")
	if err := os.Rename("sedA1b2C3", "main.js"); err != nil {
		t.Fatal(err)
	}
	expectChanges(t, files, "main.js")
}

func TestANamedPathCountsEvenIfIgnoredOrReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, ".gitignore", "dist\n")
	write(t, "dist/main.js", "")
	write(t, "one.js", "")
	files := watching(t, "dist", "one.js")
	for range 2 {
		write(t, "other.js", "")
		write(t, "saving", "")
		if err := os.Rename("saving", "one.js"); err != nil {
			t.Fatal(err)
		}
		write(t, "dist/main.js", "2")
		expectChanges(t, files, "one.js", "dist/main.js")
	}
}
