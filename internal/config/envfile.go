package config

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/joho/godotenv"
)

// ReadEnvFile returns the KEY=VALUE pairs of a dotenv file, sorted by key. A $ in
// a value is kept as it is, as in the hosts that read such files.
func ReadEnvFile(path string) ([]string, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	// The library cannot be told not to expand, and would cut the password a$B down to a.
	// NUL stands in for $ meanwhile, since ReadText lets none through.
	text = bytes.ReplaceAll(text, []byte("$"), []byte{0})
	text = append(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), '\n')
	values, err := godotenv.UnmarshalBytes(text)
	if err != nil {
		return nil, envFileProblem(path, text, err)
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if key == "" || strings.ContainsAny(key, " \t") {
			return nil, &Problem{File: path, Err: errors.New(strconv.Quote(key) + " is not a variable name: write KEY=VALUE")}
		}
		pairs = append(pairs, key+"="+strings.ReplaceAll(values[key], "\x00", "$"))
	}
	return pairs, nil
}

// envFileProblem turns the library's error, which quotes the file's secrets, into a line number.
func envFileProblem(path string, text []byte, err error) error {
	if value, ok := strings.CutPrefix(err.Error(), "unterminated quoted value "); ok {
		line := lineAt(text, bytes.LastIndex(text, []byte(value)))
		return &Problem{File: path, Line: line, Err: errors.New("a quote is never closed")}
	}
	problem := &Problem{File: path, Err: errors.New("expected KEY=VALUE, with a key of letters, digits and _")}
	_, quoted, _ := strings.Cut(err.Error(), " near ")
	if rest, err := strconv.Unquote(quoted); err == nil {
		problem.Line = lineAt(text, len(text)-len(rest))
	}
	return problem
}
