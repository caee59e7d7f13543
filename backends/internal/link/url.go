// Package link holds what the adapters of network protocols share: reading a URL, TLS, finding a node
// that answers, and reporting outcomes in ranges.
package link

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Syntax is what sets one backend's URLs apart.
type Syntax struct {
	// Plain and Secure are the schemes without and with TLS. Each has its default port.
	Plain, Secure         string
	PlainPort, SecurePort string
	// Parameters are those that it takes besides TLSParameters.
	Parameters []string
}

// Schemes lists both schemes.
func (s Syntax) Schemes() []string { return []string{s.Plain, s.Secure} }

// URL is a broker's URL with one host or several.
type URL struct {
	// User is nil if the URL has no credentials.
	User      *url.Userinfo
	Addresses []string
	// Path is unescaped, and lacks the leading slash.
	Path string
	// TLS is nil for the plain scheme. Parameters holds what does not concern it.
	TLS        *tls.Config
	Parameters map[string]string
}

// Parse reads scheme://user:password@host:port,host:port/path?query, and the files that it names. No
// error quotes the URL, since any part of a mistyped one may be the password.
func (s Syntax) Parse(raw string) (URL, error) {
	u, err := s.parse(raw)
	if err != nil {
		return URL{}, fmt.Errorf("%s: %w", s.Plain, err)
	}
	return u, nil
}

func (s Syntax) parse(raw string) (u URL, err error) {
	scheme, rest, _ := strings.Cut(raw, "://")
	secure, defaultPort := strings.EqualFold(scheme, s.Secure), s.PlainPort
	if secure {
		defaultPort = s.SecurePort
	} else if !strings.EqualFold(scheme, s.Plain) {
		return u, errors.New("the URL's scheme is not one of this backend's")
	}
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		if u.User, err = parseCredentials(rest[:at]); err != nil {
			return u, err
		}
		rest = rest[at+1:]
	}
	rest, query, _ := strings.Cut(rest, "?")
	hosts, path, _ := strings.Cut(rest, "/")
	if u.Path, err = url.PathUnescape(path); err != nil {
		return u, errors.New("a % in the URL's path must be written %25")
	}
	if u.Addresses, err = parseHosts(hosts, defaultPort); err != nil {
		return u, err
	}
	u.TLS, u.Parameters, err = s.ParseQuery(query, secure)
	return u, err
}

// ParseQuery returns the TLS settings, which are nil unless secure, and the other parameters.
func (s Syntax) ParseQuery(query string, secure bool) (*tls.Config, map[string]string, error) {
	// A + in a file's name is no space.
	values, err := url.ParseQuery(strings.ReplaceAll(query, "+", "%2B"))
	if err != nil {
		return nil, nil, errors.New("the URL's query is wrongly escaped")
	}
	parameters := map[string]string{}
	for name := range values {
		parameters[name] = values.Get(name)
	}
	config, err := TakeTLS(parameters)
	if err != nil {
		return nil, nil, err
	}
	for name := range parameters {
		if !slices.Contains(s.Parameters, name) {
			return nil, nil, fmt.Errorf("the URL takes only the parameters %s", strings.Join(append(slices.Clone(s.Parameters), TLSParameters), ", "))
		}
	}
	if secure {
		return cmp.Or(config, &tls.Config{}), parameters, nil
	}
	if config != nil {
		return nil, nil, fmt.Errorf("a URL with TLS parameters must start with %s://", s.Secure)
	}
	return nil, parameters, nil
}

func parseHosts(hosts, defaultPort string) (addresses []string, err error) {
	for host := range strings.SplitSeq(hosts, ",") {
		parsed, err := url.Parse("//" + host)
		if err != nil || parsed.Hostname() == "" || parsed.Host != host {
			return nil, errors.New("the URL needs host or host:port, with commas between several")
		}
		port := cmp.Or(parsed.Port(), defaultPort)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return nil, errors.New("the URL has a port above 65535")
		}
		addresses = append(addresses, net.JoinHostPort(parsed.Hostname(), port))
	}
	return addresses, nil
}

var swallowedQuery = regexp.MustCompile(`\?[a-z_-]+=`)

func parseCredentials(text string) (*url.Userinfo, error) {
	if strings.Contains(text, "://") {
		return nil, errors.New("the URL must give its scheme and credentials once, before all the hosts")
	}
	// Read as a password, the real host and a part of the query would be sent to whatever follows the @.
	if swallowedQuery.MatchString(text) {
		return nil, errors.New("an @ in the URL's query must be written %40, and a ? in its password %3F")
	}
	name, password, hasPassword := strings.Cut(text, ":")
	name, nameErr := url.PathUnescape(name)
	password, passwordErr := url.PathUnescape(password)
	switch {
	case nameErr != nil || passwordErr != nil:
		return nil, errors.New("a % in the URL's credentials must be written %25")
	case hasPassword:
		return url.UserPassword(name, password), nil
	}
	return url.User(name), nil
}
