package lint

import (
	"math"

	"mcploupe/protocol"
)

// parts builds the shapes that messages are made of, for one revision. The
// booleans say that the revision is that one or later; coreTasks that it is 2025-11-25.
type parts struct {
	v0326, v0618, v1125, modern, coreTasks bool

	text, texts, flag, integer, number, table, id, role, level *shape
	meta, annotations, icons                                   *shape
}

func newParts(revision protocol.Revision) *parts {
	p := &parts{
		v0326: revision >= v250326, v0618: revision >= v250618, v1125: revision >= v251125,
		modern: revision.Modern(), coreTasks: revision == v251125,
		text: of(aString), flag: of(aBoolean), integer: of(anInteger), number: of(aNumber), table: of(anObject),
		id: of(aString | anInteger), role: oneOf("user", "assistant"), level: oneOf(),
	}
	for level := protocol.LevelDebug; level <= protocol.LevelEmergency; level++ {
		p.level.values = append(p.level.values, level.String())
	}
	p.texts = arrayOf(p.text)
	p.meta = p.table.watching((*Linter).checkMetaKey)
	p.annotations = object(
		may("audience", arrayOf(p.role)), may("priority", between(aNumber, 0, 1)), may("lastModified", p.text).when(p.v0618))
	p.icons = arrayOf(object(
		need("src", p.text.and((*Linter).checkIconSource)),
		may("mimeType", p.text), may("sizes", p.texts), may("theme", oneOf("light", "dark"))))
	return p
}

// named is what implementations and the entries of lists have in common.
func (p *parts) named(members ...member) *shape {
	return object(
		need("name", p.text), may("title", p.text).when(p.v0618), may("icons", p.icons).when(p.v1125),
		may("icon", of(anything).and((*Linter).flagSingularIcon)),
	).with(members...)
}

func (p *parts) entry(members ...member) *shape {
	return p.named(may("description", p.text), may("_meta", p.meta).when(p.v0618)).with(members...)
}

func (p *parts) implementation() *shape {
	return p.named(need("version", p.text), may("description", p.text).when(p.v1125), may("websiteUrl", p.text).when(p.v1125))
}

func (p *parts) capabilities(members ...member) *shape {
	return object(may("experimental", mapOf(p.table)), may("extensions", mapOf(p.table)).when(p.modern)).
		with(members...).watching((*Linter).checkStrayCapability)
}

func (p *parts) taskCapability(requests ...member) member {
	return may("tasks", object(may("list", p.table), may("cancel", p.table), may("requests", object(requests...)))).when(p.coreTasks)
}

func (p *parts) clientCapabilities() *shape {
	return p.capabilities(
		may("roots", object(may("listChanged", p.flag).when(!p.modern))),
		may("sampling", object(may("context", p.table).when(p.v1125), may("tools", p.table).when(p.v1125))),
		may("elicitation", object(may("form", p.table).when(p.v1125), may("url", p.table).when(p.v1125))).when(p.v0618),
		p.taskCapability(may("sampling", object(may("createMessage", p.table))), may("elicitation", object(may("create", p.table)))))
}

func (p *parts) serverCapabilities() *shape {
	changing := object(may("listChanged", p.flag))
	return p.capabilities(
		may("tools", changing), may("prompts", changing), may("resources", changing.with(may("subscribe", p.flag))),
		may("logging", p.table), may("completions", p.table).when(p.v0326),
		p.taskCapability(may("tools", object(may("call", p.table)))))
}

func (p *parts) tool() *shape {
	schema := object(
		need("type", oneOf("object")), may("$schema", p.text).when(p.v1125),
		may("properties", p.table).when(!p.modern), may("required", p.texts).when(!p.modern))
	output := schema
	if p.modern {
		output = object(may("$schema", p.text))
	}
	return p.entry(
		need("inputSchema", schema.under(toolInputSchema).and((*Linter).checkInputSchema)),
		may("outputSchema", output.and((*Linter).checkSchema)).when(p.v0618),
		may("annotations", object(
			may("title", p.text), may("readOnlyHint", p.flag), may("destructiveHint", p.flag),
			may("idempotentHint", p.flag), may("openWorldHint", p.flag))).when(p.v0326),
		may("execution", object(may("taskSupport", oneOf("forbidden", "optional", "required")))).when(p.coreTasks))
}

func (p *parts) resource() *shape {
	return p.entry(need("uri", p.text), may("mimeType", p.text), may("size", p.integer), may("annotations", p.annotations))
}

func (p *parts) template() *shape {
	return p.entry(need("uriTemplate", p.text), may("mimeType", p.text), may("annotations", p.annotations))
}

func (p *parts) prompt() *shape {
	return p.entry(may("arguments", arrayOf(object(
		need("name", p.text), may("title", p.text).when(p.v0618), may("description", p.text), may("required", p.flag)))))
}

func (p *parts) contents() *shape {
	return object(
		need("uri", p.text), may("mimeType", p.text), may("_meta", p.meta).when(p.v0618),
		may("text", p.text), may("blob", p.text.and((*Linter).checkBase64)),
	).and((*Linter).checkTextOrBlob)
}

// blocks returns a union of text, image, audio and further kinds of block.
func (p *parts) blocks(further ...member) *shape {
	media := p.block(need("data", p.text.and((*Linter).checkBase64)), need("mimeType", p.text))
	return union("type", contentInvalid, append([]member{
		may("text", p.block(need("text", p.text))), may("image", media), may("audio", media).when(p.v0326),
	}, further...)...)
}

func (p *parts) block(members ...member) *shape {
	return object(members...).with(may("annotations", p.annotations), may("_meta", p.meta).when(p.v0618))
}

func (p *parts) content() *shape {
	return p.blocks(may("resource", p.block(need("resource", p.contents()))), may("resource_link", p.resource()).when(p.v0618))
}

func (p *parts) toolOutcome() []member {
	return []member{
		need("content", arrayOf(p.content())), may("isError", p.flag), may("structuredContent", p.table).when(p.v0618 && !p.modern),
	}
}

func (p *parts) samplingMessage() *shape {
	block := p.blocks(
		may("tool_use", object(need("id", p.text), need("name", p.text), need("input", p.table), may("_meta", p.meta))).when(p.v1125),
		may("tool_result", object(need("toolUseId", p.text), may("_meta", p.meta)).with(p.toolOutcome()...)).when(p.v1125))
	content := *block
	if p.v1125 {
		content.kinds, content.each = anObject|anArray, block
	}
	return object(need("role", p.role), need("content", &content), may("_meta", p.meta).when(p.v1125))
}

func (p *parts) samplingParams(base *shape) *shape {
	priority := between(aNumber, 0, 1)
	return base.with(
		need("messages", arrayOf(p.samplingMessage())), need("maxTokens", p.integer),
		may("systemPrompt", p.text), may("temperature", p.number), may("stopSequences", p.texts), may("metadata", p.table),
		may("includeContext", oneOf("none", "thisServer", "allServers")),
		may("modelPreferences", object(
			may("hints", arrayOf(object(may("name", p.text)))),
			may("costPriority", priority), may("speedPriority", priority), may("intelligencePriority", priority))),
		may("tools", arrayOf(p.tool())).when(p.v1125),
		may("toolChoice", object(may("mode", oneOf("auto", "required", "none")))).when(p.v1125))
}

func (p *parts) form() *shape {
	field := func(initial *shape, members ...member) *shape {
		return object(may("title", p.text), may("description", p.text), may("default", initial).when(p.v1125 || initial == p.flag)).
			with(members...)
	}
	numeric := field(p.number, may("minimum", p.number), may("maximum", p.number))
	choices := object(
		may("type", oneOf("string")), may("enum", p.texts),
		may("anyOf", arrayOf(object(need("const", p.text), need("title", p.text)))))
	fields := union("type", nil,
		may("string", field(p.text,
			may("minLength", p.integer), may("maxLength", p.integer), may("format", oneOf("email", "uri", "date", "date-time")),
			may("enum", p.texts), may("enumNames", p.texts))),
		may("number", numeric), may("integer", numeric), may("boolean", field(p.flag)),
		may("array", field(p.texts,
			need("items", choices.and((*Linter).checkChoices)), may("minItems", p.integer), may("maxItems", p.integer))).when(p.v1125))
	return object(need("type", oneOf("object")), need("properties", mapOf(fields)), may("required", p.texts), may("$schema", p.text).when(p.v1125)).
		under(elicitSchema)
}

func (p *parts) urlElicitation(base *shape) *shape {
	return base.with(
		need("message", p.text), need("url", p.text.under(elicitURLParams).and((*Linter).checkElicitedURL)),
		need("elicitationId", p.text.under(elicitURLParams).and((*Linter).noteElicitationID)).when(!p.modern))
}

func (p *parts) elicitParams(base *shape) *shape {
	form := base.with(need("message", p.text), need("requestedSchema", p.form()))
	if !p.v1125 {
		return form
	}
	return union("mode", nil, may("", form), may("form", form), may("url", p.urlElicitation(base)))
}

func (p *parts) elicitOutcome() []member {
	value := of(aString | aNumber | aBoolean)
	if p.v1125 {
		value = &shape{kinds: value.kinds | anArray, each: p.text}
	}
	return []member{need("action", oneOf("accept", "decline", "cancel")), may("content", mapOf(value))}
}

func (p *parts) task() []member {
	ttl, interval := "ttl", "pollInterval"
	if p.modern {
		ttl, interval = "ttlMs", "pollIntervalMs"
	}
	text := p.text.under(taskFields)
	moment := text.and((*Linter).checkTimestamp)
	return []member{
		need("taskId", text), need("status", oneOf("working", "input_required", "completed", "failed", "cancelled").under(taskFields)),
		need("createdAt", moment), need("lastUpdatedAt", moment), need(ttl, of(anInteger|aNull).under(taskFields)),
		may("statusMessage", text), may(interval, p.integer.under(taskFields)),
	}
}

func (p *parts) cacheHints() []member {
	return []member{
		need("ttlMs", between(anInteger, 0, math.Inf(1)).under(cacheHints)).when(p.modern),
		need("cacheScope", oneOf("public", "private").under(cacheHints)).when(p.modern),
	}
}

func (p *parts) subscriptionFilter() member {
	return need("notifications", object(
		may("toolsListChanged", p.flag), may("promptsListChanged", p.flag), may("resourcesListChanged", p.flag),
		may("resourceSubscriptions", p.texts), may("taskIds", p.texts)))
}

// requestParams is what the params of every request have.
func (p *parts) requestParams() *shape {
	meta := p.meta.with(may(protocol.MetaProgressToken, p.id.under(progressToken)))
	if !p.modern {
		return object(may("_meta", meta))
	}
	return object(need("_meta", meta.with(
		need(protocol.MetaRevision, p.text.under(requestMetaMissing)),
		need(protocol.MetaCapabilities, p.table.under(requestMetaMissing).and(matching(p.clientCapabilities()))),
		may(protocol.MetaClientInfo, p.implementation().under(messageShape)),
		may(protocol.MetaLogLevel, p.level.under(messageShape).and((*Linter).noteLogLevel)),
	).under(requestMetaMissing).and((*Linter).checkClientIdentity)))
}

// matching goes on to a shape whose faults are those of the message, whichever rule asked for the value.
func matching(s *shape) func(*Linter, protocol.JSON) {
	return func(l *Linter, value protocol.JSON) { l.match(s, value, messageShape) }
}
