package workloads

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
)

var (
	placeholder      = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}?`)
	wholePlaceholder = regexp.MustCompile(`^\$\{([A-Za-z_][A-Za-z0-9_]*)\}$`)
	userInfo         = regexp.MustCompile(`://[^/?@]*@`)
)

// environment substitutes ${NAME} in single values, and remembers what it must keep out of outputs.
type environment struct {
	// templates maps each text that holds a secret to the way that it was written.
	templates map[string]string
	secrets   []string
}

func (e *environment) expand(template string, secret bool) (string, error) {
	var text strings.Builder
	done := 0
	for _, span := range placeholder.FindAllStringIndex(template, -1) {
		text.WriteString(template[done:span[0]])
		done = span[1]
		if template[span[0]:done] == "$${" {
			text.WriteString("${")
			continue
		}
		value, err := lookUp(template[span[0]:done])
		if err != nil {
			return "", err
		}
		if secret {
			e.secrets = append(e.secrets, value)
		}
		if inUserInfo(template, span[0]) {
			value = percentEncode(value)
		}
		if text.WriteString(value); Size(text.Len()) > maxFileBytes {
			return "", fmt.Errorf("environment variables expand past the limit of %s", maxFileBytes)
		}
	}
	text.WriteString(template[done:])
	if secret && done > 0 {
		if e.templates == nil {
			e.templates = map[string]string{}
		}
		e.templates[text.String()] = template
	}
	return text.String(), nil
}

func lookUp(reference string) (string, error) {
	match := wholePlaceholder.FindStringSubmatch(reference)
	if match == nil {
		return "", fmt.Errorf("a variable is written ${NAME}, with no default; for the text ${, write $${")
	}
	value, set := os.LookupEnv(match[1])
	if !set {
		return "", fmt.Errorf("the environment variable %s is not set", match[1])
	}
	if value == "" {
		return "", fmt.Errorf("the environment variable %s is empty", match[1])
	}
	return value, nil
}

// inUserInfo reports whether the position is in a URL's user or password, where a raw / or @ would
// change which host the URL names.
func inUserInfo(template string, position int) bool {
	for _, span := range userInfo.FindAllStringIndex(template, 100) {
		if span[0] < position && position < span[1] {
			return true
		}
	}
	return false
}

func percentEncode(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
