package workloads

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on a file, and on what its aliases expand to.
const (
	maxFileBytes     = Size(1 << 20)
	maxExpandedBytes = Size(16 << 20)
	nodeBytes        = 16
)

var (
	syntaxPattern = regexp.MustCompile(`(?s)^yaml: (?:line ([0-9]+): )?(.*)$`)
	leadingDigits = regexp.MustCompile(`^[0-9]{1,3}$`)
	digitGroup    = regexp.MustCompile(`^[0-9]{3}([^0-9]|$)`)
	bracedEnv     = regexp.MustCompile(`[\[{,][^\n"'#]*\$\{`)
	indentingTab  = regexp.MustCompile(`(?m)^ *\t`)
)

func parseFile(path string) (*node, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(maxFileBytes)+1))
	if err != nil {
		return nil, err
	}
	if Size(len(data)) > maxFileBytes {
		return nil, failAt(path, "the file is over the limit of %s", maxFileBytes)
	}
	return parse(path, data)
}

// parse reads the one YAML document in data.
func parse(name string, data []byte) (*node, error) {
	var root *node
	documents := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, syntaxError(name, data, err)
		}
		r := resolver{name: name, done: map[*yaml.Node]resolved{}}
		n, err := r.resolve(document.Content[0])
		switch {
		case err != nil:
			return nil, err
		case n.kind == nullNode:
		case root != nil:
			return nil, failAt(r.where(&document), "a second YAML document starts here; a file holds one")
		default:
			root = n
		}
	}
	if root == nil {
		return nil, failAt(name, "the file is empty")
	}
	return root, nil
}

func syntaxError(name string, data []byte, err error) error {
	cause := err.Error()
	if match := syntaxPattern.FindStringSubmatch(cause); match != nil {
		name, cause = strings.TrimSuffix(name+":"+match[1], ":"), match[2]
	}
	switch {
	case strings.Contains(cause, "UTF-8"):
		cause += "; save the file as UTF-8"
	case bytes.HasPrefix(bytes.TrimSpace(data), []byte("```")):
		cause += "; remove the Markdown fence (```)"
	case bytes.ContainsRune(data, '\u00a0'):
		cause += "; the file has no-break spaces (U+00A0), which are not spaces to YAML"
	case strings.Contains(cause, "expected ','") && bracedEnv.Match(data):
		cause += "; inside [ ] or { }, a value with ${NAME} needs quotes"
	case strings.Contains(cause, "cannot start any token") && indentingTab.Match(data):
		cause += "; indent with spaces, not tabs"
	}
	return failAt(name, "not valid YAML: %s", cause)
}

// resolver turns the parser's tree into nodes. It shares what is aliased, and counts it each time.
type resolver struct {
	name  string
	done  map[*yaml.Node]resolved
	bytes Size
}

type resolved struct {
	node  *node
	bytes Size
}

func (r *resolver) where(y *yaml.Node) string { return fmt.Sprintf("%s:%d", r.name, y.Line) }

func (r *resolver) resolve(y *yaml.Node) (*node, error) {
	if y.Kind == yaml.AliasNode {
		anchor, ok := r.done[y.Alias]
		if !ok {
			return nil, failAt(r.where(y), "the alias *%s needs a finished value with that anchor", y.Value)
		}
		if r.bytes += anchor.bytes; r.bytes > maxExpandedBytes {
			return nil, failAt(r.where(y), "aliases expand past the limit of %s", maxExpandedBytes)
		}
		return anchor.node, nil
	}
	if y.Style&yaml.TaggedStyle != 0 && y.Tag != "!!str" {
		return nil, failAt(r.where(y), "a YAML tag has no meaning here; quote text that starts with !")
	}
	before := r.bytes
	r.bytes += Size(nodeBytes + len(y.Value))
	n := &node{where: r.where(y)}
	var err error
	switch {
	case y.Kind == yaml.SequenceNode:
		err = r.fillList(n, y)
	case y.Kind == yaml.MappingNode:
		err = r.fillMap(n, y)
	case y.Tag != "!!null":
		n.kind, n.text = scalarNode, y.Value
	}
	if y.Anchor != "" {
		r.done[y] = resolved{n, r.bytes - before}
	}
	return n, err
}

func (r *resolver) fillList(n *node, y *yaml.Node) error {
	n.kind = listNode
	for i, item := range y.Content {
		if err := r.checkComma(y, i); err != nil {
			return err
		}
		value, err := r.resolve(item)
		if err != nil {
			return err
		}
		n.items = append(n.items, value)
	}
	return nil
}

// checkComma refuses 1,000 between brackets, which YAML reads as 1 and 000.
func (r *resolver) checkComma(parent *yaml.Node, i int) error {
	if i == 0 || parent.Style&yaml.FlowStyle == 0 {
		return nil
	}
	a, b := parent.Content[i-1], parent.Content[i]
	touching := a.Line == b.Line && a.Column+len(a.Value)+1 == b.Column
	if touching && leadingDigits.MatchString(a.Value) && digitGroup.MatchString(b.Value) {
		return failAt(r.where(b), "%[1]s,%[2]s between brackets may be one number or two: write %[1]s%[2]s, or put a space after the comma",
			a.Value, b.Value)
	}
	return nil
}

func (r *resolver) fillMap(n *node, y *yaml.Node) error {
	n.kind = mapNode
	lines := map[string]int{}
	var merged []*node
	for i := 0; i < len(y.Content); i += 2 {
		key := y.Content[i]
		if err := r.checkComma(y, i); err != nil {
			return err
		}
		if key.Kind != yaml.ScalarNode {
			return failAt(r.where(key), "a key must be plain text")
		}
		if line, twice := lines[fold(key.Value)]; twice {
			return failAt(r.where(key), "%q is given twice, first on line %d", key.Value, line)
		}
		lines[fold(key.Value)] = key.Line
		r.bytes += Size(len(key.Value))
		value, err := r.resolve(y.Content[i+1])
		switch {
		case err != nil:
			return err
		case key.Tag != "!!merge":
			n.entries = append(n.entries, entry{key: key.Value, value: value, where: r.where(key)})
		case value.kind == listNode:
			merged = value.items
		default:
			merged = []*node{value}
		}
	}
	return merge(n, merged, lines)
}

// merge puts first the keys that the map lacks. An earlier source wins over a later one.
func merge(n *node, sources []*node, taken map[string]int) error {
	var inherited []entry
	for _, source := range sources {
		if source.kind != mapNode {
			return failAt(n.where, "<< merges keys with values, not %s", source.kind)
		}
		for _, e := range source.entries {
			if _, ok := taken[fold(e.key)]; !ok {
				inherited, taken[fold(e.key)] = append(inherited, e), 0
			}
		}
	}
	n.entries = append(inherited, n.entries...)
	return nil
}
