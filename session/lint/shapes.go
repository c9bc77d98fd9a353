package lint

import (
	"math"

	"mcploupe/protocol"
)

// parts builds the shapes that messages are made of, for one revision. The
// booleans say that the revision is that one or later; coreTasks that it is 2025-11-25.
type parts struct {
	v0326, v0618, v1125, modern, coreTasks bool

	// Flag is a boolean, and Table any object.
	Text, Texts, Flag, Integer, Number, Table *Shape
	id, role, level, meta, annotations, icons *Shape
	uri, mimeType                             *Shape
}

func newParts(revision protocol.Revision) *parts {
	p := &parts{
		v0326: revision >= v250326, v0618: revision >= v250618, v1125: revision >= v251125,
		modern: revision.Modern(), coreTasks: revision == v251125,
		Text: of(aString), Flag: of(aBoolean), Integer: of(anInteger).formatted(checkSafeInteger), Number: of(aNumber), Table: of(anObject),
		id: of(aString | anInteger).formatted(checkSafeInteger), role: OneOf("user", "assistant"), level: OneOf(),
	}
	for level := protocol.LevelDebug; level <= protocol.LevelEmergency; level++ {
		p.level.values = append(p.level.values, level.String())
	}
	p.Texts = ArrayOf(p.Text)
	p.uri, p.mimeType = p.Text.formatted(checkURI), p.Text.formatted(checkMIMEType)
	p.meta = p.Table.watching(checkMetaKey)
	p.annotations = Object(
		May("audience", ArrayOf(p.role)), May("priority", between(aNumber, 0, 1)), May("lastModified", p.Text.formatted(checkLastModified)).definedIf(p.v0618),
	).definedAs("Annotations")
	p.icons = ArrayOf(Object(
		Need("src", p.Text.formatted(checkIconSource)),
		May("mimeType", p.mimeType), May("sizes", p.Texts), May("theme", OneOf("light", "dark")),
	).definedAs("Icon"))
	return p
}

// named is what implementations and the entries of lists have in common.
func (p *parts) named(members ...Member) *Shape {
	return Object(
		Need("name", p.Text), May("title", p.Text).definedIf(p.v0618), May("icons", p.icons).definedIf(p.v1125),
		May("icon", of(anything).And(flagSingularIcon)),
	).With(members...)
}

func (p *parts) entry(members ...Member) *Shape {
	return p.named(May("description", p.Text), May("_meta", p.meta).definedIf(p.v0618)).With(members...)
}

func (p *parts) implementation() *Shape {
	return p.named(Need("version", p.Text), May("description", p.Text).definedIf(p.v1125), May("websiteUrl", p.uri).definedIf(p.v1125)).
		definedAs("Implementation")
}

func (p *parts) capabilities(members ...Member) *Shape {
	all := Object(May("experimental", MapOf(p.Table))).With(members...).watching(checkStrayCapability)
	if p.modern {
		return all.With(May("extensions", MapOf(p.Table).formatted(checkExtensionIDs)))
	}
	return all.With(May("extensions", foreign(MapOf(p.Table)))).And(checkEarlyExtensions)
}

func (p *parts) taskCapability(requests ...Member) Member {
	return May("tasks", Object(May("list", p.Table), May("cancel", p.Table), May("requests", Object(requests...)))).definedIf(p.coreTasks).When(!p.modern)
}

func (p *parts) clientCapabilities() *Shape {
	return p.capabilities(
		May("roots", Object(May("listChanged", p.Flag).When(!p.modern))),
		May("sampling", Object(May("context", p.Table).When(p.v1125), May("tools", p.Table).When(p.v1125))),
		May("elicitation", Object(May("form", p.Table).When(p.v1125), May("url", p.Table).When(p.v1125))).When(p.v0618),
		p.taskCapability(May("sampling", Object(May("createMessage", p.Table))), May("elicitation", Object(May("create", p.Table)))),
	).definedAs("ClientCapabilities")
}

func (p *parts) serverCapabilities() *Shape {
	changing := Object(May("listChanged", p.Flag))
	return p.capabilities(
		May("tools", changing), May("prompts", changing), May("resources", changing.With(May("subscribe", p.Flag))),
		May("logging", p.Table), May("completions", p.Table).definedIf(p.v0326),
		p.taskCapability(May("tools", Object(May("call", p.Table)))),
	).definedAs("ServerCapabilities")
}

func (p *parts) tool() *Shape {
	schema := Object(
		Need("type", OneOf("object")), May("$schema", p.Text).When(p.v1125),
		May("properties", p.Table).When(!p.modern), May("required", p.Texts).When(!p.modern))
	output := schema
	if p.modern {
		output = Object(May("$schema", p.Text))
	}
	return p.entry(
		Need("inputSchema", schema.Under(toolInputSchema).And(checkInputSchema)),
		May("outputSchema", output.And(checkOutputSchema)).definedIf(p.v0618),
		May("annotations", Object(
			May("title", p.Text), May("readOnlyHint", p.Flag), May("destructiveHint", p.Flag),
			May("idempotentHint", p.Flag), May("openWorldHint", p.Flag))).definedIf(p.v0326),
		May("execution", Object(May("taskSupport", OneOf("forbidden", "optional", "required")))).definedIf(p.coreTasks).When(!p.modern),
	).definedAs("Tool")
}

func (p *parts) resource() *Shape {
	return p.entry(Need("uri", p.uri), May("mimeType", p.mimeType), May("size", p.Integer), May("annotations", p.annotations)).definedAs("Resource")
}

func (p *parts) template() *Shape {
	return p.entry(Need("uriTemplate", p.Text.formatted(checkTemplate)), May("mimeType", p.mimeType), May("annotations", p.annotations)).definedAs("ResourceTemplate")
}

func (p *parts) prompt() *Shape {
	return p.entry(May("arguments", ArrayOf(Object(
		Need("name", p.Text), May("title", p.Text).definedIf(p.v0618), May("description", p.Text), May("required", p.Flag))))).definedAs("Prompt")
}

func (p *parts) contents() *Shape {
	return Object(
		Need("uri", p.uri), May("mimeType", p.mimeType), May("_meta", p.meta).definedIf(p.v0618),
		May("text", p.Text), May("blob", p.Text.formatted(checkBase64)),
	).And(checkTextOrBlob).definedAs("TextResourceContents")
}

// blocks returns a union of text, image, audio and further kinds of block.
func (p *parts) blocks(further ...Member) *Shape {
	media := p.block(Need("data", p.Text.formatted(checkBase64)), Need("mimeType", p.Text.formatted(checkMediaType)))
	return union("type", contentInvalid, append([]Member{
		May("text", p.block(Need("text", p.Text)).definedAs("TextContent")),
		May("image", media.definedAs("ImageContent")), May("audio", media.definedAs("AudioContent")).When(p.v0326),
	}, further...)...)
}

func (p *parts) block(members ...Member) *Shape {
	return Object(members...).With(May("annotations", p.annotations), May("_meta", p.meta).definedIf(p.v0618))
}

func (p *parts) content() *Shape {
	return p.blocks(
		May("resource", p.block(Need("resource", p.contents())).definedAs("EmbeddedResource")),
		May("resource_link", p.resource().definedAs("ResourceLink")).When(p.v0618))
}

func (p *parts) toolOutcome() []Member {
	return []Member{
		Need("content", ArrayOf(p.content())), May("isError", p.Flag),
		May("structuredContent", p.Table).definedIf(p.v0618).When(!p.modern),
	}
}

func (p *parts) samplingMessage() *Shape {
	block := p.blocks(
		May("tool_use", Object(Need("id", p.Text), Need("name", p.Text), Need("input", p.Table), May("_meta", p.meta))).When(p.v1125),
		May("tool_result", Object(Need("toolUseId", p.Text), May("_meta", p.meta)).With(p.toolOutcome()...)).When(p.v1125))
	content := *block
	if p.v1125 {
		content.kinds, content.each = anObject|anArray, block
	}
	return Object(Need("role", p.role), Need("content", &content), May("_meta", p.meta).When(p.v1125))
}

func (p *parts) samplingParams(base *Shape) *Shape {
	priority := between(aNumber, 0, 1)
	return base.With(
		Need("messages", ArrayOf(p.samplingMessage())), Need("maxTokens", p.Integer),
		May("systemPrompt", p.Text), May("temperature", p.Number), May("stopSequences", p.Texts), May("metadata", p.Table),
		May("includeContext", OneOf("none", "thisServer", "allServers")),
		May("modelPreferences", Object(
			May("hints", ArrayOf(Object(May("name", p.Text)))),
			May("costPriority", priority), May("speedPriority", priority), May("intelligencePriority", priority))),
		May("tools", ArrayOf(p.tool())).When(p.v1125),
		May("toolChoice", Object(May("mode", OneOf("auto", "required", "none")))).When(p.v1125))
}

func (p *parts) form() *Shape {
	field := func(initial *Shape, members ...Member) *Shape {
		return Object(May("title", p.Text), May("description", p.Text), May("default", initial).When(p.v1125 || initial == p.Flag)).
			With(members...)
	}
	numeric := field(p.Number, May("minimum", p.Number), May("maximum", p.Number))
	choices := Object(
		May("type", OneOf("string")), May("enum", p.Texts),
		May("anyOf", ArrayOf(Object(Need("const", p.Text), Need("title", p.Text)))))
	fields := union("type", nil,
		May("string", field(p.Text,
			May("minLength", p.Integer), May("maxLength", p.Integer), May("format", OneOf("email", "uri", "date", "date-time")),
			May("enum", p.Texts), May("enumNames", p.Texts))),
		May("number", numeric), May("integer", numeric), May("boolean", field(p.Flag)),
		May("array", field(p.Texts,
			Need("items", choices.And(checkChoices)), May("minItems", p.Integer), May("maxItems", p.Integer))).When(p.v1125))
	return Object(Need("type", OneOf("object")), Need("properties", MapOf(fields)), May("required", p.Texts), May("$schema", p.Text).When(p.v1125)).
		Under(elicitSchema)
}

func (p *parts) urlElicitation(base *Shape) *Shape {
	return base.With(
		Need("message", p.Text), Need("url", p.Text.Under(elicitURLParams).And(checkElicitedURL)),
		Need("elicitationId", p.Text.Under(elicitURLParams).And(noteElicitationID)).When(!p.modern))
}

func (p *parts) elicitParams(base *Shape) *Shape {
	form := base.With(Need("message", p.Text), Need("requestedSchema", p.form()))
	if !p.v1125 {
		return form
	}
	return union("mode", nil, May("", form), May("form", form), May("url", p.urlElicitation(base)))
}

func (p *parts) elicitOutcome() []Member {
	value := of(aString | aNumber | aBoolean)
	if p.v1125 {
		value = &Shape{kinds: value.kinds | anArray, each: p.Text}
	}
	return []Member{Need("action", OneOf("accept", "decline", "cancel")), May("content", MapOf(value))}
}

func (p *parts) cacheHints() []Member {
	return []Member{
		Need("ttlMs", between(anInteger, 0, math.Inf(1)).Under(cacheHints).formatted(checkSafeInteger)).When(p.modern),
		Need("cacheScope", OneOf("public", "private").Under(cacheHints)).When(p.modern),
	}
}

func (p *parts) subscriptionFilter() Member {
	return Need("notifications", Object(
		May("toolsListChanged", p.Flag), May("promptsListChanged", p.Flag), May("resourcesListChanged", p.Flag),
		May("resourceSubscriptions", p.Texts), May("taskIds", p.Texts)))
}

// requestParams is what the params of every request have.
func (p *parts) requestParams() *Shape {
	meta := p.meta.With(May(protocol.MetaProgressToken, p.id.Under(progressToken)))
	if !p.modern {
		return Object(May("_meta", meta))
	}
	return Object(Need("_meta", meta.With(
		Need(protocol.MetaRevision, p.Text.Under(requestMetaMissing)),
		Need(protocol.MetaCapabilities, p.Table.Under(requestMetaMissing).And(matching(p.clientCapabilities()))),
		May(protocol.MetaClientInfo, p.implementation().Under(messageShape)),
		May(protocol.MetaLogLevel, p.level.Under(messageShape).And(noteLogLevel)),
	).Under(requestMetaMissing).And(checkClientIdentity)))
}

// matching goes on to a shape whose faults are those of the message, whichever rule asked for the value.
func matching(s *Shape) func(*Linter, protocol.JSON) {
	return func(l *Linter, value protocol.JSON) { l.match(s, value, messageShape) }
}
