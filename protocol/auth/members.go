package auth

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"mcploupe/internal/text"
	"mcploupe/protocol"
)

// memberType is the JSON type that a member of an OAuth document should have.
type memberType string

const (
	aString memberType = "a string"
	// aScope is a string of names with spaces between.
	aScope   memberType = "one string"
	aList    memberType = "a list of strings"
	aNumber  memberType = "a number"
	aBoolean memberType = "true or false"
)

// typeOfMember returns "" for a member that we neither read nor know other clients to check.
// No name has two types among the metadata, registration and token documents.
func typeOfMember(name string) memberType {
	switch name {
	case "resource", "issuer", "authorization_endpoint", "token_endpoint", "registration_endpoint", "revocation_endpoint",
		"client_id", "client_secret", "token_endpoint_auth_method", "access_token", "refresh_token", "token_type":
		return aString
	case "scope":
		return aScope
	case "authorization_servers", "scopes_supported", "bearer_methods_supported", "response_types_supported", "grant_types_supported",
		"code_challenge_methods_supported", "token_endpoint_auth_methods_supported", "redirect_uris", "grant_types", "response_types":
		return aList
	case "expires_in", "client_id_issued_at", "client_secret_expires_at":
		return aNumber
	case "authorization_response_iss_parameter_supported", "client_id_metadata_document_supported":
		return aBoolean
	}
	return ""
}

// retyped returns a document with its known members alone, each in its proper type, and warns of
// those that had another. The warning quotes no value, since that may be a credential.
func (f *flow) retyped(what string, document protocol.JSON) protocol.JSON {
	if document == nil {
		return nil
	}
	const mostNamed = 8
	var members []protocol.Member
	var faults []string
	for name, value := range document.Members() {
		switch want := typeOfMember(name); {
		case !value.Exists():
			faults = append(faults, text.Clip(name, 60)+" is null")
		case want == "":
		case want.holds(value):
			members = append(members, protocol.M(name, value))
		default:
			fault, converted := fmt.Sprintf("%s is %s, not %s", name, describeType(value), want), want.convert(value)
			if converted == nil {
				fault += ", and is ignored"
			}
			members, faults = append(members, protocol.M(name, converted)), append(faults, fault)
		}
	}
	if len(faults) > mostNamed {
		faults = append(faults[:mostNamed], fmt.Sprintf("and %d more", len(faults)-mostNamed))
	}
	if len(faults) > 0 {
		f.deviates("in %s, %s; strict clients refuse that", what, strings.Join(faults, "; "))
	}
	return protocol.Object(members...)
}

func describeType(value protocol.JSON) string {
	switch {
	case value.IsString():
		return "a string"
	case aList.holds(value):
		return "a list"
	case value.IsArray():
		return "a list with other values than strings"
	case value.IsObject():
		return "an object"
	case aNumber.holds(value):
		return "a number"
	}
	return "a boolean"
}

func (t memberType) holds(value protocol.JSON) bool {
	switch t {
	case aString, aScope:
		return value.IsString()
	case aList:
		return value.IsArray() && !slices.ContainsFunc(value.List(), func(item protocol.JSON) bool { return !item.IsString() })
	case aNumber:
		return value.Kind() == protocol.NumberKind
	default:
		return value.Bool() || string(value) == "false"
	}
}

// convert returns what a value of another type means in this one, or nil if it means nothing.
func (t memberType) convert(value protocol.JSON) protocol.JSON {
	all := texts(value)
	if len(all) == 0 {
		return nil
	}
	switch first := strings.TrimSpace(all[0]); t {
	case aString:
		return protocol.String(all[0])
	case aScope:
		return protocol.String(strings.Join(all, " "))
	case aList:
		if value.IsString() {
			all = strings.FieldsFunc(first, func(char rune) bool { return char == ',' || char == ' ' })
		}
		return protocol.Strings(all...)
	case aNumber:
		number, err := strconv.ParseFloat(first, 64)
		return protocol.When(err == nil && math.Abs(number) < 1<<53, protocol.Int(int64(number)))
	default:
		truth, err := strconv.ParseBool(first)
		return protocol.When(err == nil, protocol.Bool(truth))
	}
}

// texts returns the strings and numbers of a list, or a lone one, leaving out those that are empty.
func texts(value protocol.JSON) []string {
	items := []protocol.JSON{value}
	if value.IsArray() {
		items = value.List()
	}
	var all []string
	for _, item := range items {
		if item.Text() != "" || aNumber.holds(item) {
			all = append(all, item.Display())
		}
	}
	return all
}
