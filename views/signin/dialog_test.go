package signin

import (
	"strings"
	"testing"

	"mcploupe/protocol/auth"
	"mcploupe/themes"
	"mcploupe/views"
)

func TestTheDialogFitsAnySizeAndObeysNoEscape(t *testing.T) {
	const hostile = "\x1b]0;title\a世界"
	theme := themes.New(themes.Options{NoColour: true})
	visit := &auth.Visit{URL: "https://sign-in.example/?" + strings.Repeat(hostile, 200), Issuer: hostile, Scopes: []string{hostile}}
	d := newVisitDialog(&theme, visit, nil)
	for _, width := range []int{0, 1, 2, 3, 7, 40, 78} {
		for _, height := range []int{0, 1, 2, 9, 18} {
			lines := d.View(width, height)
			for _, line := range lines {
				if len(lines) != height || views.Width(line) != width || strings.Contains(line, "\x1b]") {
					t.Fatalf("at %dx%d, of %d lines: %q", width, height, len(lines), line)
				}
			}
		}
	}
	if screen := strings.Join(d.View(78, 18), "\n"); !strings.Contains(screen, "the URL goes on") || !strings.Contains(screen, "address here") {
		t.Errorf("a long URL pushed the rest out:\n%s", screen)
	}
}
