package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"mcploupe/protocol"
)

// Behind returns the entry, in its file's format and with all else as written, with a command put before its own.
func (s Server) Behind(command ...string) (string, error) {
	whole := slices.Concat(command, s.Written.Command)
	holder, written := s.written, s.written.get("command", "cmd")
	if written.IsArray() {
		return s.encode(without(holder.JSON, "args").With(written.name(), protocol.Strings(whole...)))
	}
	nested := written.IsObject()
	if nested { // Zed's older form
		holder, written = written, written.get("path")
	}
	changed := holder.With(written.name(), protocol.String(whole[0])).With(holder.get("args").name(), protocol.Strings(whole[1:]...))
	if nested {
		changed = s.written.With(holder.name(), changed)
	}
	return s.encode(changed)
}

// At returns the entry, in its file's format and with all else as written, with another URL.
func (s Server) At(url string) (string, error) {
	return s.encode(s.written.With(s.written.get(urlKeys()...).name(), protocol.String(url)))
}

func without(object protocol.JSON, unwanted string) protocol.JSON {
	var members []protocol.Member
	for name, value := range object.Members() {
		if !strings.EqualFold(name, unwanted) {
			members = append(members, protocol.M(name, value))
		}
	}
	return protocol.Object(members...)
}

// encode writes an entry as it stands in its file: as a member, an item of a list, a TOML table or the whole file.
func (s Server) encode(entry protocol.JSON) (string, error) {
	switch doc, named := s.written.doc, len(s.written.path) > 0 && !s.written.item; {
	case doc.format == tomlFormat:
		return s.encodeTOML(entry)
	case doc.format == yamlFormat && named:
		return encodeYAML(protocol.Object(protocol.M(s.written.name(), entry)), doc.column(s.written)-1)
	case doc.format == yamlFormat && s.written.item:
		return encodeYAML(protocol.Array(entry), doc.column(s.written)-len("- ")-1)
	case named:
		return string(protocol.String(s.written.name())) + ": " + string(entry.Indent()) + "\n", nil
	default:
		return string(entry.Indent()) + "\n", nil
	}
}

func (s Server) encodeTOML(entry protocol.JSON) (string, error) {
	var keys []string
	for _, key := range s.written.path {
		keys = append(keys, tomlKey(key))
	}
	lines := []string{"[" + strings.Join(keys, ".") + "]"}
	for name, value := range entry.Members() {
		lines = append(lines, tomlKey(name)+" = "+tomlValue(value))
	}
	out := strings.Join(lines, "\n") + "\n"
	if err := toml.Unmarshal([]byte(out), &struct{}{}); err != nil {
		return "", errors.New("this entry cannot be written as TOML: " + err.Error())
	}
	return out, nil
}

func tomlKey(key string) string {
	if key != "" && strings.Trim(strings.ToLower(key), "abcdefghijklmnopqrstuvwxyz0123456789_-") == "" {
		return key
	}
	return string(protocol.String(key))
}

// tomlValue relies on TOML spelling strings, numbers and booleans as JSON does.
func tomlValue(value protocol.JSON) string {
	var parts []string
	for _, item := range value.Items() {
		parts = append(parts, tomlValue(item))
	}
	for name, member := range value.Members() {
		parts = append(parts, tomlKey(name)+" = "+tomlValue(member))
	}
	switch {
	case value.IsArray():
		return "[" + strings.Join(parts, ", ") + "]"
	case value.IsObject():
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	return string(value)
}
