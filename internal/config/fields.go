package config

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"mcploupe/protocol"
)

// fields reads typed values out of nodes, and collects what is wrong with them.
// An absent node gives the zero value.
type fields struct {
	problems []error
}

func (f *fields) fail(n node, format string, args ...any) {
	f.problems = append(f.problems, n.problem(format, args...))
}

// text reads a string. Numbers and booleans count as their spelling.
func (f *fields) text(n node) string {
	if !n.Exists() {
		return ""
	}
	if n.IsObject() || n.IsArray() {
		f.fail(n, "%s must be text", n.name())
		return ""
	}
	return n.Display()
}

func (f *fields) texts(n node) []string {
	if n.Exists() && !n.IsArray() {
		f.fail(n, `%s must be a list, such as ["a", "b"]`, n.name())
	}
	var texts []string
	for _, item := range n.Items() {
		texts = append(texts, f.text(node{JSON: item, doc: n.doc, path: n.path}))
	}
	return texts
}

// words reads a list, or text that is split at spaces.
func (f *fields) words(n node) []string {
	if n.IsString() {
		return strings.Fields(n.Text())
	}
	return f.texts(n)
}

func (f *fields) flag(n node) bool {
	if !n.Exists() {
		return false
	}
	value, err := strconv.ParseBool(n.Display())
	if err != nil {
		f.fail(n, "%s must be true or false", n.name())
	}
	return value
}

func (f *fields) table(n node) node {
	if n.Exists() && !n.IsObject() {
		f.fail(n, "%s must be a table of names and values", n.name())
	}
	return n
}

// pairs reads a table of text as NAME, separator, VALUE, leaving out nulls.
func (f *fields) pairs(n node, separator string) []string {
	var pairs []string
	for name, value := range f.table(n).Members() {
		if value.Kind() != protocol.NullKind {
			pairs = append(pairs, name+separator+f.text(n.child(name, value)))
		}
	}
	return pairs
}

// duration reads a length of time, in which a bare number counts units.
func (f *fields) duration(n node, unit time.Duration) time.Duration {
	if !n.Exists() {
		return 0
	}
	duration, err := parseDuration(n.Display(), unit)
	if err != nil {
		f.fail(n, "%s: %w", n.name(), err)
	}
	return duration
}

// ParseTimeout reads a duration such as "1m30s", or bare seconds.
func ParseTimeout(text string) (time.Duration, error) { return parseDuration(text, time.Second) }

func parseDuration(text string, unit time.Duration) (time.Duration, error) {
	plain := strings.ToLower(strings.Join(strings.Fields(text), ""))
	duration, err := time.ParseDuration(plain)
	if count, notNumber := strconv.ParseFloat(plain, 64); notNumber == nil && math.Abs(count)*float64(unit) < math.MaxInt64 {
		duration, err = time.Duration(count*float64(unit)), nil
	}
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("%q is not a length of time: write it as 30s, 500ms or 2m", text)
	}
	return duration, nil
}

var errNotSize = errors.New(`write a size with its unit, such as "500MB" or "2GiB"`)

// parseSize reads a count of bytes. The unit is required, since a bare 500 that
// was meant as megabytes would prune every recording.
func parseSize(text string) (int64, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimRight(text, "kmgtib ")
	unit := map[string]float64{
		"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	}[strings.TrimSpace(text[len(digits):])]
	count, err := strconv.ParseFloat(digits, 64)
	if size := count * unit; err == nil && size >= 1 && size < math.MaxInt64 {
		return int64(size), nil
	}
	return 0, errNotSize
}
