package config

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/subosito/gotenv"
)

var (
	// envEntry is one line, or several if its value is in quotes. It captures what is before, in and after the quotes.
	envEntry  = regexp.MustCompile("(?:([^#=\n]*=[ \t]*)(\"[^\"]*\"|'[^']*'|`[^`]*`))?(.*)\n?")
	envWord   = regexp.MustCompile(`[^ \t=#]+`)
	envNumber = regexp.MustCompile(`[0-9]+`)
)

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
	for _, entry := range envEntry.FindAllStringSubmatch(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), -1) {
		before, quoted, rest := entry[1], entry[2], entry[3]
		var words envWords
		statement := words.number(rest)
		if quoted != "" {
			statement = words.number(before) + words.add(unquoteEnv(quoted))
			if rest = strings.TrimSpace(rest); rest != "" && rest[0] != '#' {
				warn(`the value ends at its second quote, even after a \: put it in another kind of quotes`)
			}
		}
		parsed, err := gotenv.Unmarshal(statement)
		if err != nil {
			warn("this line is not KEY=VALUE, so it is skipped")
		}
		for key, value := range parsed {
			values[words.restore(key)] = words.restore(value)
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

// envWords holds the words of a line while the library parses numbers in their place.
// It cannot be told to keep $ and \ as they are, or to take a - in a key.
type envWords []string

func (w *envWords) add(word string) string {
	*w = append(*w, word)
	return strconv.Itoa(len(*w) - 1)
}

func (w *envWords) number(text string) string {
	return envWord.ReplaceAllStringFunc(text, func(word string) string {
		if word == "export" {
			return word
		}
		return w.add(word)
	})
}

func (w *envWords) restore(text string) string {
	return envNumber.ReplaceAllStringFunc(text, func(digits string) string {
		index, _ := strconv.Atoi(digits)
		return (*w)[index]
	})
}
