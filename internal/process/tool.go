package process

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"

	"mqbench/backends"
)

var _ backends.ToolRunner = (*cluster)(nil)

func (c *cluster) RunTool(ctx context.Context, index int, tool string, args ...string) ([]byte, error) {
	log, err := os.CreateTemp(c.dir, "tool")
	if err != nil {
		return nil, err
	}
	if err := log.Close(); err != nil {
		return nil, err
	}
	n := c.nodes[index]
	beside := &node{site: n.site, recipe: n.recipe, uid: n.uid, logPath: log.Name()}
	g, err := beside.spawn(slices.Concat(n.recipe.Tools[tool], args))
	if err != nil {
		return nil, err
	}
	defer func() { _ = g.control.Close() }() // This kills a tool that has run out of time.
	if err := g.wait(ctx); err != nil {
		return nil, err
	}
	output, err := os.ReadFile(log.Name())
	return bytes.ReplaceAll(output, []byte(c.password), []byte("xxxxx")), errors.Join(g.err, err)
}
