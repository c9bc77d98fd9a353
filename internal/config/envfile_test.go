package config

import (
	"strings"
	"testing"
)

// Each expected value is what Node 24 gives.
func TestEnvFilesAreReadAsByNode(t *testing.T) {
	m := newMachine(t)
	for text, want := range map[string]string{
		`DIR="D:\Work\ana\tmp\run"`:              `DIR=D:\Work\ana\tmp\run`,
		`DIR="\\files\share\"`:                   `DIR=\\files\share\`,
		`RE="^\w+\.log$"`:                        `RE=^\w+\.log$`,
		`A="1\n2"` + "\nB='1\\n2'\nC=1\\n2":      "A=1\n2|B=1\\n2|C=1\\n2",
		"log-level=1\na.b=2\nP(x86)=3\nCLÉ=à":    "CLÉ=à|P(x86)=3|a.b=2|log-level=1",
		"PASS=ab$CD${HOME}":                      "PASS=ab$CD${HOME}",
		"export A=a=b=c\nexport=export 7":        "A=a=b=c|export=export 7",
		"A=x#y\nB= # none\nC=1 # a # b\nD='#1'":  "A=x|B=|C=1|D=#1",
		`A="new" # was "old"`:                    "A=new",
		"A=`it's \"both\"`":                      `A=it's "both"`,
		`A={"k": "v"}`:                           `A={"k": "v"}`,
		"# it's A=\"\r\nB = two words \r\nB2=''": "B=two words|B2=",
		"PEM=\"one\r\nX=two\"\r\nA=1\nA=2":       "A=2|PEM=one\nX=two",
		"A='open\nB=2":                           "A='open|B=2",
	} {
		pairs, warnings, err := ReadEnvFile(m.write(".env", text))
		if got := strings.Join(pairs, "|"); got != want || warnings != nil || err != nil {
			t.Errorf("%q gave %q, %q, %v; want %q", text, got, warnings, err, want)
		}
	}
}

func TestWhatAnEnvFileLosesIsNamedByLineAndNotQuoted(t *testing.T) {
	path := newMachine(t).write(".env", "\xef\xbb\xbfA='1\n2'\nhidden\nB=\"{\\\"hidden\\\":1}\"\nC: hidden\nD=4")
	pairs, warnings, err := ReadEnvFile(path)
	equal(t, err, nil)
	equal(t, pairs, []string{"A=1\n2", `B={\`, "D=4"})
	equal(t, warnings, []string{
		path + ":3: this line is not KEY=VALUE, so it is skipped",
		path + `:4: the value ends at its second quote, even after a \: put it in another kind of quotes`,
		path + ":5: this line is not KEY=VALUE, so it is skipped",
	})
}
