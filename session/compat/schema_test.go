package compat

import (
	"fmt"
	"strings"
	"testing"

	"mcploupe/protocol"
)

func object(properties, rest string) string {
	return `{"type":"object","properties":{` + properties + `}` + rest + `}`
}

// arg is a schema with one member, a.
func arg(schema string) string { return object(`"a":`+schema, ``) }

func branch(tag, properties, required string) string {
	return object(`"type":{"type":"string","const":"`+tag+`"}`+properties, `,"required":["type"`+required+`],"additionalProperties":false`)
}

func union(keyword string, branches ...string) string {
	return arg(`{"` + keyword + `":[` + strings.Join(branches, ",") + `]}`)
}

// said spells notes out, with ? before those that are unjudged and + before those that are safe.
func said(notes []Note) string {
	var lines []string
	for _, note := range notes {
		lines = append(lines, [...]string{"+", "?", ""}[note.Effect]+note.String())
	}
	return strings.Join(lines, "; ")
}

const (
	aString, anInteger = `{"type":"string"}`, `{"type":"integer"}`
	needsA             = `,"required":["a"]`
	draft7             = `,"$schema":"http://json-schema.org/draft-07/schema#"`
)

func TestWhatBreaksAnInput(t *testing.T) {
	move, stop := branch("move", `,"to":`+aString, ``), branch("stop", ``, ``)
	tree := func(name, value string) string {
		return object(`"a":{"$ref":"#/$defs/`+name+`"}`, `,"$defs":{"`+name+`":`+object(`"v":`+value+`,"kids":{"type":"array","items":{"$ref":"#/$defs/`+name+`"}}`, ``)+`}`)
	}
	pet := func(tags ...string) string {
		for i, tag := range tags {
			tags[i] = object(`"kind":{"const":"`+tag+`","default":"`+tag+`"}`, ``)
		}
		return arg(`{"discriminator":{"propertyName":"kind"},"oneOf":[` + strings.Join(tags, ",") + `]}`)
	}
	for name, test := range map[string][3]string{
		"a new optional argument":       {object(``, ``), arg(aString), "+a is new"},
		"a new required argument":       {object(``, ``), object(`"a":`+aString, needsA), "a is now required"},
		"an argument set free":          {object(`"a":`+aString, needsA), arg(aString), ""},
		"a dropped argument":            {arg(aString), object(``, ``), "a is gone"},
		"a rule for a free-form object": {arg(`{"type":"object"}`), arg(arg(aString)), "a.a now takes only a string"},
		"a record set free":             {arg(arg(aString)), arg(`{"type":"object"}`), ""},
		"an object closed":              {arg(aString), object(`"a":`+aString, `,"additionalProperties":false`), "the input no longer takes members that it does not name"},
		"another type":                  {arg(aString), arg(anInteger), "a no longer takes a string"},
		"a wider type":                  {arg(anInteger), arg(`{"type":["number","string","null"]}`), ""},
		"no more fractions":             {arg(`{"type":"number"}`), arg(anInteger), "a no longer takes a number with a fraction"},
		"no more null":                  {union("anyOf", aString, `{"type":"null"}`), arg(aString), "a no longer takes null"},
		"null spelled otherwise":        {union("anyOf", aString, `{"type":"null"}`), arg(`{"type":["null","string"]}`), ""},
		"no more nullable":              {arg(`{"type":"string","nullable":true}`), arg(aString), "a no longer takes null"},
		"zod's optional":                {union("anyOf", `{"not":{}}`, aString), arg(aString), ""},
		"fewer options":                 {arg(`{"enum":["s","m"]}`), arg(`{"enum":["s","l"]}`), `a no longer takes "m"`},
		"options become any text":       {arg(`{"enum":["s","m"]}`), arg(aString), ""},
		"text becomes options":          {arg(aString), arg(`{"enum":["s","m"]}`), `a now takes only "s" or "m"`},
		"options get titles":            {arg(`{"enum":[1,2.0]}`), union("oneOf", `{"const":2,"title":"Two"}`, `{"const":1}`), ""},
		"options that fit a pattern":    {arg(`{"enum":["s","M"]}`), arg(`{"pattern":"^[a-z]$"}`), `a no longer takes "M"`},
		"a range becomes options":       {arg(`{"type":"integer","minimum":1,"maximum":2}`), arg(`{"enum":[1,2]}`), ""},
		"a looser limit":                {arg(`{"minimum":1}`), arg(`{"minimum":0}`), ""},
		"the same integers":             {arg(`{"type":"integer","exclusiveMinimum":0}`), arg(`{"type":"integer","minimum":1}`), ""},
		"a limit past float64":          {arg(`{"maximum":9007199254740993}`), arg(`{"maximum":9007199254740992}`), "a now has maximum 9007199254740992, in place of maximum 9007199254740993"},
		"a finer step":                  {arg(`{"multipleOf":0.3}`), arg(`{"multipleOf":0.1}`), ""},
		"a limit in an item":            {arg(`{"items":{"type":"integer"}}`), arg(`{"items":{"type":"integer","maximum":5}}`), "a[] now has maximum 5"},
		"a tuple's item":                {arg(`{"prefixItems":[{},` + aString + `]}`), arg(`{"prefixItems":[{},` + anInteger + `]}`), "a[1] no longer takes a string"},
		"a tuple in two dialects":       {object(`"a":{"items":[`+aString+`],"additionalItems":false}`, draft7), arg(`{"prefixItems":[` + aString + `],"maxItems":1}`), ""},
		"a map's values":                {arg(`{"additionalProperties":` + aString + `}`), arg(`{"additionalProperties":` + anInteger + `}`), "a.* no longer takes a string"},
		"a map's keys":                  {arg(`{"type":"object"}`), arg(`{"propertyNames":{"maxLength":3}}`), "a (its keys) now has maxLength 3"},
		"a part of allOf":               {union("allOf", arg(aString)), union("allOf", arg(aString), `{"required":["a"]}`), "a.a is now required"},

		"a branch needs more": {union("anyOf", move, stop), union("anyOf", stop, branch("move", `,"to":`+aString, `,"to"`)), `a(type="move").to is now required`},
		"a branch's other tag": {
			union("anyOf", stop, branch("move", `,"by":{"const":1}`, `,"by"`)), union("anyOf", stop, branch("move", `,"by":{"const":2}`, `,"by"`)),
			`a(type="move").by no longer takes 1`},
		"branches reordered":  {union("oneOf", move, stop), union("oneOf", stop, move), ""},
		"anyOf becomes oneOf": {union("anyOf", move, stop), union("oneOf", move, stop), ""},
		"a branch added":      {union("oneOf", move), union("oneOf", stop, move), ""},
		"a branch dropped":    {union("oneOf", move, stop), arg(stop), `a.type no longer takes "move"`},
		"a branch split":      {arg(object(`"type":{"enum":["go","stop"]}`, `,"required":["type"],"additionalProperties":false`)), union("oneOf", branch("go", ``, ``), stop), ""},
		"tags with defaults":  {pet("cat", "dog"), pet("cat", "dog", "eel"), ""},
		"a branch with no tag": {
			union("anyOf", object(`"a":{},"n":{}`, needsA), object(`"b":{}`, `,"required":["b"]`)),
			union("anyOf", object(`"b":{}`, `,"required":["b"]`), object(`"a":{},"n":{}`, `,"required":["a","n"]`)), "a.n is now required"},
		"a branch that overlaps":      {union("oneOf", anInteger), union("oneOf", anInteger, `{"minimum":3}`), "?a may fit more than one branch of its oneOf"},
		"branches that share a range": {arg(anInteger), union("anyOf", `{"maximum":0}`, `{"minimum":0}`), "?a now has maximum 0, in one of several branches that overlap"},

		"a definition renamed":     {tree("Node", aString), tree("Tree", aString), ""},
		"a recursive one narrowed": {tree("Node", aString), tree("Tree", anInteger), "a.v no longer takes a string"},
		"a reference to nothing":   {arg(aString), arg(`{"$ref":"#/$defs/Gone"}`), `?a refers to "#/$defs/Gone", which is not in the schema`},
		"a reference replaced":     {arg(`{"$ref":"other.json"}`), arg(aString), `?a refers to "other.json", which is not in the schema`},
		"a reference to itself":    {arg(aString), arg(`{"$ref":"#/properties/a"}`), "?a refers to itself without end"},

		"a new pattern":     {arg(aString), arg(`{"pattern":"^a"}`), `a now has pattern "^a"`},
		"a changed pattern": {arg(`{"pattern":"^a"}`), arg(`{"pattern":"^[ab]"}`), `?a has its pattern changed from "^a" to "^[ab]"`},
		"a new format":      {arg(aString), arg(`{"format":"uri","type":"string"}`), `a now has format "uri"`},
		"a changed not":     {arg(`{"not":{"const":1}}`), arg(`{"not":{"const":2}}`), `?a has a change to its "not", whose effect is not worked out`},
		"an if that stays":  {arg(`{"if":{"const":1},"then":false,"maximum":1}`), arg(`{"if":{"const":1},"then":false}`), ""},
		"a change behind if": {
			object(``, `,"if":{},"then":{"$ref":"#/$defs/T"},"$defs":{"T":{}}`), object(``, `,"if":{},"then":{"$ref":"#/$defs/T"},"$defs":{"T":false}`),
			`?the input has a change to its "if", whose effect is not worked out`},
		"an invalid keyword": {arg(aString), arg(`{"type":"str"}`), "?a has an invalid type"},
		"another dialect":    {arg(aString), `{"$schema":"urn:x"}`, `?the input cannot be compared: the dialect "urn:x" is not supported (2020-12, 2019-09, draft-07, draft-06 and draft-04 are)`},
	} {
		if got := said(compareInputs(protocol.JSON(test[0]), protocol.JSON(test[1]))); got != test[2] {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test[2])
		}
	}
}

func TestWhatBreaksAnOutput(t *testing.T) {
	const closed = `,"additionalProperties":false`
	move, stop := branch("move", `,"to":`+aString, `,"to"`), branch("stop", ``, ``)
	for name, test := range map[string][3]string{
		"more":             {object(``, closed), object(`"a":`+aString, needsA+closed), "+.a is new"},
		"less":             {arg(aString), object(``, ``), ".a is gone"},
		"perhaps less":     {object(`"a":`+aString, needsA), arg(aString), ".a may now be absent"},
		"a narrower type":  {arg(`{"type":"number"}`), arg(anInteger), ""},
		"null":             {arg(aString), union("anyOf", aString, `{"type":"null"}`), ".a may now be null"},
		"any type":         {arg(aString), arg(`{}`), ".a is no longer only a string"},
		"more options":     {arg(`{"enum":[1]}`), arg(`{"enum":[1,2]}`), ".a may now be 2"},
		"no limit":         {arg(`{"minItems":1}`), arg(`{}`), ".a no longer has minItems 1"},
		"a branch added":   {arg(move), union("oneOf", move, stop), `.a.type may now be "stop"`},
		"a branch dropped": {union("oneOf", move, stop), arg(stop), ""},
		"less in a branch": {union("oneOf", move, stop), union("oneOf", stop, branch("move", `,"to":`+aString, ``)), `.a(type="move").to may now be absent`},
	} {
		if got := said(compareSchemas(protocol.JSON(test[0]), protocol.JSON(test[1]), output)); got != test[2] {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test[2])
		}
	}
}

func repeated(count int, format string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.NewReplacer("#0", fmt.Sprint(i), "#1", fmt.Sprint(i+1)).Replace(format)
	}
	return strings.Join(parts, ",")
}

func TestLargeSchemasAreJudgedAndEndlessOnesAreNotCalledSafe(t *testing.T) {
	// chain has 2^count paths to its last definition.
	chain := func(count int, link string) string {
		return `{"$ref":"#/$defs/0","$defs":{` + repeated(count, `"#0":`+link) + fmt.Sprintf(`,"%d":LAST}}`, count)
	}
	const next = `{"$ref":"#/$defs/#1"}`
	for name, test := range map[string]struct {
		schema string
		want   Effect
	}{
		"many members":      {object(repeated(5000, `"p#0":`+aString)+`,"a":LAST`, ``), Breaking},
		"many branches":     {union("oneOf", repeated(300, branch("t#0", ``, ``)), branch("last", `,"a":LAST`, ``)), Breaking},
		"many paths":        {chain(60, object(`"l":`+next+`,"r":`+next, ``)), Breaking},
		"unions of unions":  {chain(60, `{"anyOf":[`+next+`,`+next+`]}`), Unjudged},
		"unions multiplied": {union("allOf", repeated(60, `{"anyOf":[{"minimum":#0},{"maximum":#0}]}`), `LAST`), Unjudged},
		"deep":              {strings.Repeat(`{"items":`, 400) + `LAST` + strings.Repeat(`}`, 400), Unjudged},
	} {
		with := func(last string) protocol.JSON { return protocol.JSON(strings.Replace(test.schema, "LAST", last, 1)) }
		if notes := compareInputs(with(`{"maxLength":2}`), with(`{"maxLength":1}`)); worst(notes) != test.want {
			t.Errorf("%s is %s: %.300s", name, worst(notes), said(notes))
		}
	}
}
