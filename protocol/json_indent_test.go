package protocol

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func FuzzIndentAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		`1`, `"a,b:{"`, `{}`, ` [ ] `, `{"a":[1.10,{ },[],{"b":"\"],"}],"a":null,"é\\":[[true]]}`, `{"a":`, ``,
		strings.Repeat(`{"a":[`, maxIndentDepth/2) + `1,2` + strings.Repeat(`]}`, maxIndentDepth/2),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var want bytes.Buffer
		if json.Indent(&want, bytes.Trim(data, " \t\r\n"), "", "  ") != nil {
			want.Write(data)
		} else if strings.Contains(want.String(), margins+" ") {
			t.Skip("nested too deep to be laid out in full")
		}
		if got := JSON(data).Indent(); string(got) != want.String() {
			t.Errorf("got\n%s\nwant\n%s", got, &want)
		}
	})
}

func TestIndentKeepsDeepValuesWholeAndOnOneLine(t *testing.T) {
	const depth = 2000
	value := JSON(strings.Repeat(`{"a":[`, depth) + strings.Repeat(`"]",`, 1000) + "1" + strings.Repeat(`]}`, depth))
	indented := value.Indent()
	if lines := bytes.Count(indented, []byte("\n")); lines != 2*maxIndentDepth || !bytes.Equal(indented.Compact(), value) {
		t.Errorf("%d bytes became %d, in %d lines", len(value), len(indented), lines)
	}
}
