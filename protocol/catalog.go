package protocol

import (
	"cmp"
	"mime"
	"net/url"
	"path"
	"strings"
)

// ListKind is one of the four lists that a server offers.
type ListKind uint8

// The lists.
const (
	Tools ListKind = iota
	Resources
	Templates
	Prompts

	// ListKinds counts them, for ranging over.
	ListKinds
)

var lists = [ListKinds]struct{ name, method, member, key, capability, changed string }{
	Tools:     {"tools", ListTools, "tools", "name", "tools", ToolsChanged},
	Resources: {"resources", ListResources, "resources", "uri", "resources", ResourcesChanged},
	Templates: {"templates", ListTemplates, "resourceTemplates", "uriTemplate", "resources", ResourcesChanged},
	Prompts:   {"prompts", ListPrompts, "prompts", "name", "prompts", PromptsChanged},
}

func (k ListKind) String() string { return lists[k].name }

// Method returns the request that fetches a page of the list.
func (k ListKind) Method() string { return lists[k].method }

// Member returns the member of the result that holds the entries.
func (k ListKind) Member() string { return lists[k].member }

// KeyMember returns the member that identifies an entry.
func (k ListKind) KeyMember() string { return lists[k].key }

// Capability returns the server capability that announces the list.
func (k ListKind) Capability() string { return lists[k].capability }

// ChangeNotification returns the notification that says the list has changed.
func (k ListKind) ChangeNotification() string { return lists[k].changed }

// ListKindOf returns the list that a request method fetches.
func ListKindOf(method string) (ListKind, bool) {
	for kind := range ListKinds {
		if kind.Method() == method {
			return kind, true
		}
	}
	return 0, false
}

// Definition is a tool, resource, template or prompt as the server listed it.
type Definition struct {
	Kind ListKind
	// Key is the name of a tool or prompt, a resource's URI or a template's text.
	// It is empty for a malformed entry.
	Key string
	Raw JSON
}

// NewDefinition reads an entry of a list.
func NewDefinition(kind ListKind, raw JSON) Definition {
	return Definition{Kind: kind, Key: raw.Get(kind.KeyMember()).Text(), Raw: raw}
}

// Name returns the programmatic name.
func (d Definition) Name() string { return d.Raw.Get("name").Text() }

// Title returns the name for people.
func (d Definition) Title() string {
	return cmp.Or(d.Raw.Get("title").Text(), d.Raw.Get("annotations", "title").Text(), d.Name(), d.Key)
}

// Description returns the description, which is often Markdown.
func (d Definition) Description() string { return d.Raw.Get("description").Text() }

// TaskSupport returns a tool's "optional" or "required", or "" where it forbids tasks.
func (d Definition) TaskSupport() string {
	if support := d.Raw.Get("execution", "taskSupport").Text(); support == "optional" || support == "required" {
		return support
	}
	return ""
}

// Icon describes an image. mcploupe never fetches one.
type Icon struct {
	Source, MIMEType, Theme string
	Sizes                   []string
}

// IconsOf reads the icons of a definition or implementation, including the
// singular "icon" string that some servers send.
func IconsOf(owner JSON) []Icon {
	var icons []Icon
	for _, raw := range append(owner.Get("icons").List(), owner.Get("icon").List()...) {
		icons = append(icons, Icon{
			Source:   cmp.Or(raw.Text(), raw.Get("src").Text()),
			MIMEType: raw.Get("mimeType").Text(),
			Theme:    raw.Get("theme").Text(),
			Sizes:    raw.Get("sizes").Texts(),
		})
	}
	return icons
}

// Safe reports whether a client may load the icon: only https and data:image/ are allowed.
func (i Icon) Safe() bool {
	scheme := strings.ToLower(i.Source[:min(len(i.Source), len("data:image/"))])
	return strings.HasPrefix(scheme, "https://") || scheme == "data:image/"
}

// Format returns the image format, such as "svg" or "png", or "" if nothing tells it.
func (i Icon) Format() string {
	mediaType := i.MIMEType
	if rest, isData := strings.CutPrefix(strings.ToLower(i.Source[:min(len(i.Source), 64)]), "data:"); isData {
		declared, _, _ := strings.Cut(rest, ",")
		mediaType = cmp.Or(mediaType, declared)
	} else if address, err := url.Parse(i.Source); err == nil && mediaType == "" {
		mediaType = "image/" + strings.TrimPrefix(path.Ext(address.Path), ".")
	}
	mediaType, _, _ = mime.ParseMediaType(strings.TrimSuffix(mediaType, ";base64"))
	format, _, _ := strings.Cut(strings.TrimPrefix(mediaType, "image/"), "+")
	switch format {
	case "jpeg":
		return "jpg"
	case "x-icon", "vnd.microsoft.icon":
		return "ico"
	}
	return format
}
