package workloads

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	redacted   = "xxxxx"
	secretWord = `(?:pass(?:w|phrase|code|\b)|pwd|secret|token|credential|signature|authorization|(?:api|access)[_-]?key)`
)

var (
	secretName = regexp.MustCompile(`(?i)` + secretWord)
	// A parameter of a query, or of a connection string such as "host=db password='a b'".
	secretParameter = regexp.MustCompile(`(?i)(?:^|[?&;\s])[\w.-]*` + secretWord + `[\w.-]*\s*=\s*('(?:[^'\\]|\\.)*'|[^&]+)`)
	nextURL         = regexp.MustCompile(`,\s*[A-Za-z][A-Za-z0-9+.-]*://`)
)

// RedactURL hides passwords, tokens and secret query parameters. It takes several hosts or URLs
// between commas, and text that is no valid URL. Where in doubt, it hides more.
func RedactURL(address string) string { return redact(address, func(string) bool { return false }) }

// Hosts returns the part of a URL that names its hosts, whatever is in its password.
func Hosts(address string) string {
	_, rest, _ := strings.Cut(RedactURL(address), "://")
	rest, _, _ = strings.Cut(rest[strings.LastIndex(rest, "@")+1:], "?")
	hosts, _, _ := strings.Cut(rest, "/")
	return hosts
}

func redact(address string, harmless func(string) bool) string {
	var out strings.Builder
	done := 0
	for _, span := range secretSpans(address) {
		if harmless(address[span[0]:span[1]]) {
			continue
		}
		if span[0] >= done {
			out.WriteString(address[done:span[0]] + redacted)
		}
		done = max(done, span[1])
	}
	return out.String() + address[done:]
}

// secretSpans finds the credentials, in order. Spans may overlap. It does not use net/url, which
// refuses or misplaces a password with a raw /, ? or #.
func secretSpans(address string) [][2]int {
	var spans [][2]int
	start := 0
	for _, next := range append(nextURL.FindAllStringIndex(address, -1), []int{len(address)}) {
		if from, to := passwordSpan(address[start:next[0]]); from < to {
			spans = append(spans, [2]int{start + from, start + to})
		}
		start = next[0]
	}
	for _, match := range secretParameter.FindAllStringSubmatchIndex(address, -1) {
		spans = append(spans, [2]int{match[2], match[3]})
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	return spans
}

func passwordSpan(address string) (from, to int) {
	to = strings.LastIndex(address, "@")
	if to < 0 {
		return 0, 0
	}
	if scheme := strings.Index(address[:to], "://"); scheme >= 0 {
		from = scheme + len("://")
	}
	if colon := strings.Index(address[from:to], ":"); colon >= 0 {
		return from + colon + 1, to
	}
	// A name without a password is a token, except to PostgreSQL.
	if strings.Contains(address[:from], "postgres") {
		return 0, 0
	}
	return from, to
}

// written is how a suite is saved with an option or header: without its value, if the name is a secret's.
func (e environment) written(name, value string) string {
	text := e.template(value)
	if secretName.MatchString(name) && text == escape(value) {
		return redacted
	}
	return text
}

// Secrets lists what no output may hold, longest first: the credentials in the targets' URLs and
// options, and what ${ENV} put into a URL, an option or a header. Each is there raw and percent-encoded.
func (s Suite) Secrets() []string {
	found := slices.Clone(s.environment.secrets)
	for _, target := range s.Targets {
		for _, span := range secretSpans(target.URL) {
			found = append(found, strings.Trim(target.URL[span[0]:span[1]], "'"))
		}
		for name, value := range target.Options {
			if secretName.MatchString(name) {
				found = append(found, value)
			}
		}
	}
	var secrets []string
	for _, secret := range found {
		decoded, _ := url.PathUnescape(secret)
		secrets = append(secrets, secret, decoded, percentEncode(cmp.Or(decoded, secret)))
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.DeleteFunc(slices.Compact(secrets), func(secret string) bool { return secret == "" })
}
