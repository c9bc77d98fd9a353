package secrets

import (
	"encoding/base64"
	"iter"
	"strings"
)

// LearnEnv adds the credentials among KEY=VALUE pairs.
func (s *Set) LearnEnv(pairs []string) {
	for _, pair := range pairs {
		if name, value, ok := strings.Cut(pair, "="); ok {
			s.LearnSetting(name, value)
		}
	}
}

// LearnArgs adds the credentials of a command line.
func (s *Set) LearnArgs(args []string) {
	for name, value := range Arguments(args) {
		if s.LearnSetting(name, value); strings.HasPrefix(value, "http") {
			s.LearnURL(value)
		}
	}
}

// LearnURL adds the credentials of a server's URL, which may also be a long random part of its path.
func (s *Set) LearnURL(target string) {
	for address := range Addresses(target) {
		if isLongKey(address.User) {
			s.Add("url-user", address.User)
		}
		for segment := range strings.SplitSeq(address.Path, "/") {
			if isLongKey(segment) || isIssued([]byte(segment)) {
				s.Add("url-path", segment)
			}
		}
	}
	s.learnWithin(target)
}

// LearnSetting adds the value of a variable, flag or header if its name is a secret's, and the credentials within any value.
func (s *Set) LearnSetting(name, value string) {
	value = strings.TrimSpace(value)
	s.learnNamed(name, value)
	s.learnWithin(value)
}

func (s *Set) learnNamed(name, value string) {
	rank := Judge(name)
	if scheme, _, _ := strings.Cut(value, " "); rank >= Likely || rank == Vague && (strings.HasSuffix(strings.ToLower(name), "key") || !Plain(value)) ||
		strings.EqualFold(scheme, "bearer") {
		s.AddCredential(name, name, value)
	} else if isIssued([]byte(value)) {
		s.Add(name, value)
	}
}

// AddCredential is AddAfter for a value that was found under a secret name. It leaves an authorization's
// scheme readable, and passes over a switch, a path and a bare URL, which only say where a credential is.
func (s *Set) AddCredential(key, name, value string) {
	if scheme, credential, ok := cutScheme(value); ok {
		s.AddAfter(scheme, name, credential)
		if login, err := base64.StdEncoding.DecodeString(credential); err == nil && strings.EqualFold(scheme, "basic") {
			_, password, _ := strings.Cut(string(login), ":")
			s.Add(name+"-password", password)
		}
		return
	}
	isPlace := IsPath(value) && (Judge(name) < Certain || strings.Contains(value, ".")) || strings.HasPrefix(value, "http") && strings.Contains(value, "://") && Plain(value)
	if !isSwitch(value) && !isPlace {
		s.AddAfter(key, name, value)
	}
}

// cutScheme parts an authorization, but not a challenge, which has parameters.
func cutScheme(value string) (scheme, credential string, ok bool) {
	scheme, credential, _ = strings.Cut(value, " ")
	credential = strings.TrimSpace(credential)
	return scheme, credential, isScheme(scheme) && credential != "" && !strings.Contains(credential, `="`)
}

// learnWithin adds the credentials in a value that is a URL, a connection string, a list of pairs or JSON.
func (s *Set) learnWithin(value string) {
	if !strings.ContainsAny(value, ":=") {
		return
	}
	for address := range Addresses(value) {
		s.learnPasswords(address)
		s.learnFields(address.Query)
	}
	for pair := range Pairs([]byte(value), func(name []byte) Rank { return Judge(string(name)) }) {
		if _, _, authorizes := cutScheme(pair.Value); pair.Assigned || authorizes {
			s.learnNamed(pair.Name, pair.Value)
		}
	}
	s.learnIssued("token", []byte(value))
}

func (s *Set) learnPasswords(address Address) {
	for _, written := range address.Passwords {
		for _, password := range Readings(written) {
			if !address.Doubtful {
				s.AddAfter(address.Lead, "url-password", password)
			}
		}
	}
}

func (s *Set) learnFields(query string) {
	for name, written := range Fields(query) {
		for _, value := range Readings(written) {
			s.learnNamed(name, value)
		}
	}
}

func (s *Set) learnIssued(name string, text []byte) {
	for word := range Words(text, shortestIssued) {
		if isIssued(word) {
			s.Add(name, string(word))
		}
	}
}

// Arguments yields the values of a command line, each with the flag, variable or header
// that names it, or else with "argument". A shell's script is read as a command line of its own.
func Arguments(args []string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) { readArguments(args, yield) }
}

func readArguments(args []string, yield func(name, value string) bool) bool {
	flag := ""
	for _, arg := range args {
		name, value := "argument", arg
		wanted := Judge(flag) >= Likely
		if flag != "" {
			name = flag
		}
		switch end := strings.IndexAny(arg, "=:"); {
		case (among(flag, "-c -lc -ec") || strings.EqualFold(flag, "/c")) && strings.Contains(arg, " "):
			if flag = ""; !readArguments(scriptWords(arg), yield) {
				return false
			}
			continue
		case isFlag(arg) && (Judge(flag) < Certain || len(arg) == 2 || arg[1] == '-'):
			flag = arg
			continue
		case wanted && !strings.HasPrefix(arg, "--") || end <= 0 || !isName(arg[:end]):
		case arg[end] == '=' && strings.Trim(arg[end:], "=") != "":
			name, value = arg[:end], arg[end+1:]
			if inner, rest, assigns := strings.Cut(value, "="); among(name, "--env -e") && assigns {
				name, value = inner, rest
			}
		case arg[end] == ':' && (among(flag, "-H --header") || strings.HasPrefix(arg[end:], ": ") || Judge(arg[:end]) >= Likely):
			name, value = arg[:end], strings.TrimSpace(arg[end+1:])
		}
		if flag = ""; !yield(name, value) {
			return false
		}
	}
	return true
}

// isFlag reports whether an argument is a flag alone, and no value that starts with a dash.
func isFlag(arg string) bool {
	return len(arg) == 2 && (arg[0] == '-' || arg[0] == '/') || strings.HasPrefix(arg, "--") && isName(arg) && !Random(arg) ||
		strings.HasPrefix(arg, "-") && isName(arg) && Plain(arg)
}

// scriptWords splits a script at the spaces outside quotes, and drops the quotes.
func scriptWords(script string) []string {
	var quote rune
	words := strings.FieldsFunc(script, func(char rune) bool {
		if char == quote {
			quote = 0
		} else if quote == 0 && (char == '"' || char == '\'') {
			quote = char
		}
		return quote == 0 && strings.ContainsRune(" \t\n;", char)
	})
	for i, word := range words {
		if open := strings.IndexAny(word, `"'`); open >= 0 {
			words[i] = word[:open] + strings.TrimSuffix(word[open+1:], word[open:open+1])
		}
	}
	return words
}
