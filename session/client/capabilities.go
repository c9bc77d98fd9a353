package client

import (
	"slices"
	"strings"

	"mcploupe/protocol"
	"mcploupe/session"
)

// Capabilities lists the names that Preferences.Without takes. Dropping one drops those beneath it.
func Capabilities() []string {
	names := []string{"sampling", "sampling.tools", "elicitation", "elicitation.form", "elicitation.url", "roots"}
	for _, extension := range protocol.Extensions() {
		if extension.Name != "" {
			names = append(names, extension.Name)
		}
	}
	return names
}

// Undeclared lists the Capabilities that the client of a recorded connection did without, for Preferences.Without.
func Undeclared(conn *session.Connection) []string {
	has := conn.Client.Has
	if conn.Client.Capabilities == nil {
		return nil
	}
	declared := map[string]bool{
		"sampling": has("sampling"), "sampling.tools": has("sampling", "tools"), "roots": has("roots"),
		"elicitation": has("elicitation"), "elicitation.url": has("elicitation", "url"),
		"elicitation.form": has("elicitation", "form") || !has("elicitation", "url"),
	}
	for _, extension := range protocol.Extensions() {
		declared[extension.Name] = has("extensions", extension.ID) || extension.Legacy != nil && has(extension.Name)
	}
	return slices.DeleteFunc(Capabilities(), func(name string) bool { return declared[name] })
}

// Declares reports whether one of the Capabilities is on.
func (p Preferences) Declares(name string) bool {
	parent, _, _ := strings.Cut(name, ".")
	if name == "elicitation" && !p.Declares("elicitation.form") && !p.Declares("elicitation.url") {
		return false
	}
	return !slices.Contains(p.Without, name) && !slices.Contains(p.Without, parent)
}

// capabilities returns what is declared, less what the revision has no word for.
func (p Preferences) capabilities(revision protocol.Revision) protocol.JSON {
	member := func(name string, declared bool, inner ...protocol.Member) protocol.Member {
		return protocol.M(name, protocol.When(declared, protocol.Object(inner...)))
	}
	recent := revision >= protocol.Rev20251125
	sampling := p.Declares("sampling")
	elicitation := p.Declares("elicitation") && (recent || revision == protocol.Rev20250618 && p.Declares("elicitation.form"))
	core := protocol.Object(
		member("roots", p.Declares("roots"), protocol.M("listChanged", protocol.When(!revision.Modern(), protocol.Bool(true)))),
		member("sampling", sampling, member("tools", recent && p.Declares("sampling.tools"))),
		member("elicitation", elicitation,
			member("form", recent && p.Declares("elicitation.form")),
			member("url", recent && p.Declares("elicitation.url"))),
	)
	all := core
	var extensions []protocol.Member
	for _, extension := range protocol.Extensions() {
		switch {
		case !p.declaresExtension(extension):
		case revision.Modern():
			extensions = append(extensions, member(extension.ID, true))
		case extension.Legacy != nil:
			all = all.With(extension.Name, extension.Legacy(revision, core))
		}
	}
	if len(extensions) > 0 {
		all = all.With("extensions", protocol.Object(extensions...))
	}
	return all
}

func (p Preferences) declaresExtension(extension *protocol.Extension) bool {
	if extension.Name == "" {
		return slices.Contains(p.Extensions, extension)
	}
	return p.Declares(extension.Name)
}

func (c *Client) info() protocol.JSON {
	return protocol.Object(
		protocol.M("name", protocol.String("mcploupe")),
		protocol.M("version", protocol.String(c.options.Version)),
	)
}
