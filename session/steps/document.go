package steps

import (
	"mcploupe/protocol"
	"mcploupe/session"
)

// Document returns an outcome as it is compared: its result without what depends on the revision or
// the transport, or an object with its error. Across eras, the two codes for a missing resource are one.
func Document(outcome session.Outcome, acrossEras bool) protocol.JSON {
	if failure := outcome.Failure(); failure != nil {
		shown := outcome.Error
		if acrossEras && failure.Code == protocol.CodeResourceNotFound {
			shown = shown.With("code", protocol.Int(protocol.CodeInvalidParams))
		}
		return protocol.Object(protocol.M("error", shown))
	}
	result := WithoutEnvelope(outcome.Result)
	if result.Get("isError").Kind() == protocol.FalseKind {
		return result.Without("isError")
	}
	return result
}

// ListDocument returns a list as it is compared: an object of its entries by name, so that their order makes no difference.
func ListDocument(list *session.List, acrossEras bool) protocol.JSON {
	var entries []protocol.Member
	for _, item := range list.Items[:list.Len()] {
		raw := item.Raw
		if acrossEras && list.Kind == protocol.Tools {
			raw = raw.Without("execution")
		}
		entries = append(entries, protocol.M(item.Key, raw))
	}
	return protocol.Object(protocol.M(list.Kind.Member(), protocol.Object(entries...)), protocol.M("problem", protocol.OptionalString(list.Problem)))
}

// WithoutEnvelope returns a result without the members that depend on the revision or the transport.
func WithoutEnvelope(result protocol.JSON) protocol.JSON {
	if !result.IsObject() {
		return result
	}
	var members []protocol.Member
	for name, value := range result.Members() {
		switch name {
		case "resultType", "ttlMs", "cacheScope":
			continue
		case "_meta":
			for _, key := range []string{protocol.MetaServerInfo, protocol.MetaRelatedTask, protocol.MetaSubscriptionID, protocol.MetaProgressToken} {
				value = value.Without(key)
			}
			value = protocol.When(len(value) > len("{}"), value)
		}
		members = append(members, protocol.M(name, value))
	}
	return protocol.Object(members...)
}

// Document returns what came of a step as it is compared: a list, an outcome, or an object that says why there is neither.
func (r Result) Document(acrossEras bool) protocol.JSON {
	switch {
	case r.List != nil:
		return ListDocument(r.List, acrossEras)
	case r.Err != nil:
		return NoAnswerDocument(r.Err.Error())
	}
	return Document(r.Outcome, acrossEras)
}

// NoAnswerDocument stands for the outcome of a call that had none.
func NoAnswerDocument(why string) protocol.JSON {
	return protocol.Object(protocol.M("noAnswer", protocol.String(why)))
}
