package main

import (
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"mqbench/backends"
	"mqbench/internal/kubernetes"
	"mqbench/internal/runner"
	"mqbench/workloads"
)

// absentSecret lets a suite be checked here, without the variables and files that only the pods have.
type absentSecret struct {
	backends []backends.Backend
	// unset names the variables that got a stand-in, and files the Secret's keys that URLs read.
	unset, files []string
	// urls maps each URL as it is checked to the one that was given.
	urls map[string]string
}

func standIn(name string) string { return "unset-variable-" + name + "-" }

// setVariables comes before the suite is opened.
func (s *absentSecret) setVariables(args []string, selection runner.Selection) {
	texts := slices.Concat(selection.Backends, selection.Options)
	for _, path := range args {
		text, _ := os.ReadFile(path) // A built-in suite has no variables, and Open reports the rest.
		texts = append(texts, string(text))
	}
	for _, name := range workloads.Variables(strings.Join(texts, "\n")) {
		if os.Getenv(name) == "" {
			s.unset = append(s.unset, name)
			_ = os.Setenv(name, standIn(name)) // The name is a valid one.
		}
	}
}

// adapt substitutes the variables in -b and --set, and makes every URL checkable.
func (s *absentSecret) adapt(suite *workloads.Suite, selection runner.Selection) (err error) {
	s.urls = map[string]string{}
	for i, target := range suite.Targets {
		if suite.Targets[i].URL, err = s.checkable(suite, target.Backend, target.URL); err != nil {
			return err
		}
	}
	for i, option := range selection.Options {
		if key, value, found := strings.Cut(option, "="); found {
			if value, err = suite.Expand(value); err != nil {
				return err
			}
			selection.Options[i] = key + "=" + value
		}
	}
	for i, choice := range selection.Backends {
		if backend, address, found := strings.Cut(choice, "="); found {
			if address, err = suite.Expand(address); err != nil {
				return err
			}
			if address, err = s.checkable(suite, backend, address); err != nil {
				return err
			}
			selection.Backends[i] = backend + "=" + address
		}
	}
	return nil
}

// checkable gives a stand-in for a whole URL its scheme, and leaves out the Secret's files, which a
// backend would read. The suite is still written with the URL that was given.
func (s *absentSecret) checkable(suite *workloads.Suite, backend, given string) (string, error) {
	checked, err := s.withoutFiles(given)
	if err != nil {
		return "", err
	}
	for _, b := range s.backends {
		if strings.EqualFold(b.Name, backend) && len(b.Schemes) > 0 &&
			slices.ContainsFunc(s.unset, func(name string) bool { return given == standIn(name) }) {
			checked = b.Schemes[0] + "://" + given
		}
	}
	if earlier, seen := s.urls[checked]; seen && earlier != given {
		return "", fmt.Errorf("two URLs of %s differ only in their files: give each a Job of its own", backend)
	}
	s.urls[checked] = given
	suite.Substitute(given, checked)
	return checked, nil
}

func (s *absentSecret) withoutFiles(given string) (string, error) {
	address, query, found := strings.Cut(given, "?")
	if !found {
		return given, nil
	}
	var kept []string
	for parameter := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(parameter, "=")
		path, _ := url.QueryUnescape(value) // The backend refuses a bad escape.
		if key, ok := strings.CutPrefix(path, kubernetes.SecretDir+"/"); ok {
			s.files = append(s.files, key)
			continue
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return "", fmt.Errorf("%s names a file that the pods lack: put it in the --secret, and write %s=%s/KEY", name, name, kubernetes.SecretDir)
		}
		kept = append(kept, parameter)
	}
	if len(kept) == 0 {
		return address, nil
	}
	return address + "?" + strings.Join(kept, "&"), nil
}

// keys lists what the Secret must hold for the written suite.
func (s *absentSecret) keys(suite string) ([]string, error) {
	for _, name := range s.unset {
		if strings.Contains(suite, standIn(name)) {
			return nil, fmt.Errorf("the environment variable %s is not set, and only those in a URL, an option or a header come from the Secret", name)
		}
	}
	keys := append(workloads.Variables(suite), s.files...)
	slices.Sort(keys)
	return slices.Compact(keys), nil
}
