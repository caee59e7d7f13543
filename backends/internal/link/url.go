// Package link holds what the adapters of streaming protocols share: finding a node that answers,
// and reporting outcomes in ranges.
package link

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// URL is a broker's URL with one host or several.
type URL struct {
	Scheme string
	// User is nil if the URL has no credentials.
	User      *url.Userinfo
	Addresses []string
	// Path is unescaped, and lacks the leading slash.
	Path  string
	Query url.Values
}

// ParseURL reads scheme://user:password@host:port,host:port/path?query. defaultPorts holds the
// allowed schemes. No error quotes the URL, since any part of a mistyped one may be the password.
func ParseURL(raw string, defaultPorts map[string]string) (URL, error) {
	scheme, rest, _ := strings.Cut(raw, "://")
	u := URL{Scheme: strings.ToLower(scheme)}
	if defaultPorts[u.Scheme] == "" {
		return URL{}, errors.New("the URL's scheme is not one of this backend's")
	}
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		var err error
		if u.User, err = parseCredentials(rest[:at]); err != nil {
			return URL{}, err
		}
		rest = rest[at+1:]
	}
	rest, query, _ := strings.Cut(rest, "?")
	hosts, path, _ := strings.Cut(rest, "/")
	var pathErr, queryErr error
	u.Path, pathErr = url.PathUnescape(path)
	u.Query, queryErr = url.ParseQuery(query)
	if pathErr != nil || queryErr != nil {
		return URL{}, errors.New("the URL's path or query is wrongly escaped")
	}
	for host := range strings.SplitSeq(hosts, ",") {
		parsed, err := url.Parse("//" + host)
		if err != nil || parsed.Hostname() == "" {
			return URL{}, errors.New("the URL needs host or host:port, with commas between several")
		}
		port := cmp.Or(parsed.Port(), defaultPorts[u.Scheme])
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return URL{}, errors.New("the URL has a port above 65535")
		}
		u.Addresses = append(u.Addresses, net.JoinHostPort(parsed.Hostname(), port))
	}
	return u, nil
}

func parseCredentials(text string) (*url.Userinfo, error) {
	if strings.Contains(text, "://") {
		return nil, errors.New("the URL must give its scheme and credentials once, before all the hosts")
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
