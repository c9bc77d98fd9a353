package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)

// outline returns the destinations of a page's links and images, and its headings' anchors as GitHub spells them.
func outline(page []byte) (links, anchors []string) {
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(page))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // the function returns no error
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			links = append(links, string(node.Destination))
		case *ast.Image:
			links = append(links, string(node.Destination))
		case *ast.Heading:
			title := strings.ToLower(string(node.Lines().Value(page)))
			anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(title, ""), " ", "-"))
		}
		return ast.WalkContinue, nil
	})
	return links, anchors
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Error(err)
	}
	return data
}

// follow checks a link in the file from, which is relative to dir.
func follow(t *testing.T, from, dir, link string) {
	t.Helper()
	name, anchor, _ := strings.Cut(link, "#")
	target := from
	if name != "" {
		target = filepath.Join(dir, name)
	}
	if _, err := os.Stat(target); err != nil {
		t.Errorf("%s: %s leads to no file", from, link)
	} else if anchor != "" {
		if _, anchors := outline(read(t, target)); !slices.Contains(anchors, anchor) {
			t.Errorf("%s: %s leads to no heading", from, link)
		}
	}
}

func TestEveryLinkLeadsSomewhereAndTheReadmeListsEveryPage(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	readme := filepath.Join(root, "README.md")
	listed, _ := outline(read(t, readme))
	for _, page := range pages {
		if !slices.Contains(listed, "docs/"+filepath.Base(page)) {
			t.Errorf("the README does not link to %s", page)
		}
	}
	for _, page := range append(pages, readme, filepath.Join(root, "CHANGELOG.md")) {
		links, _ := outline(read(t, page))
		for _, link := range links {
			if !strings.Contains(link, "://") {
				follow(t, page, filepath.Dir(page), link)
			}
		}
	}
}

func TestEveryPageThatTheCodeNamesExists(t *testing.T) {
	named := regexp.MustCompile(`\bdocs/[\w-]+\.md(#[\w-]+)?`)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			for _, link := range named.FindAll(read(t, path), -1) {
				follow(t, path, root, string(link))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
