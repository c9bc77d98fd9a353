package config

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// envEntry is one line, or several if its value is in quotes. It captures the key, a value in quotes, and the rest of the line.
// No Go library reads these files as Node does: each changes a backslash or a $, and none knows backticks.
var envEntry = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("[ \t]*(?:(?:export[ \t]+)?([^#= \t\n]+)[ \t]*=[ \t]*(\"[^\"]*\"|'[^']*'|`[^`]*`)?)?(.*)\n?")
})

// ReadEnvFile returns the KEY=VALUE pairs of a dotenv file, sorted by key, as node --env-file reads them.
// The warnings name each line of which Node would leave something out. They never quote the file, which holds secrets.
func ReadEnvFile(path string) (pairs, warnings []string, err error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, nil, err
	}
	values, line := map[string]string{}, 1
	warn := func(message string) {
		warnings = append(warnings, (&Problem{File: path, Line: line, Err: errors.New(message)}).Error())
	}
	for _, entry := range envEntry().FindAllStringSubmatch(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), -1) {
		key, quoted := entry[1], entry[2]
		rest, _, _ := strings.Cut(entry[3], "#")
		switch rest = strings.Trim(rest, " \t"); {
		case key == "" && rest != "":
			warn("this line is not KEY=VALUE, so it is skipped")
		case key == "":
		case quoted == "":
			values[key] = rest
		default:
			values[key] = unquoteEnv(quoted)
			if rest != "" {
				warn(`the value ends at its second quote, even after a \: put it in another kind of quotes`)
			}
		}
		line += strings.Count(entry[0], "\n")
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, key+"="+values[key])
	}
	return pairs, warnings, nil
}

// unquoteEnv takes off the quotes. The only escape is \n, and only in double quotes.
func unquoteEnv(quoted string) string {
	if quoted[0] == '"' {
		quoted = strings.ReplaceAll(quoted, `\n`, "\n")
	}
	return quoted[1 : len(quoted)-1]
}
