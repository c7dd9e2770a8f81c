package main

import (
	"bytes"
	"fmt"
)

// drawChart shows each operator's CPU time at rest, on a linear scale.
func drawChart(results []result, owners int) []byte {
	const width, left, barWidth, top, rowHeight = 760, 190, 380, 56, 28
	longest := 0.0
	for _, r := range results {
		longest = max(longest, r.median(atRest, cpu))
	}

	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" fill="#1f2328">`+"\n",
		width, top+rowHeight*len(results)+8)
	svg.WriteString(`<rect width="100%" height="100%" fill="#ffffff"/>` + "\n")
	fmt.Fprintf(&svg, `<text x="16" y="30" font-size="15" font-weight="bold">An operator's CPU time to reconcile %d unchanged Apps</text>`+"\n", owners)
	for i, r := range results {
		y, color := top+i*rowHeight, "#8c959f"
		if i == 0 {
			color = "#0969da"
		}
		length := max(1, barWidth*r.median(atRest, cpu)/longest)
		caption := fmt.Sprintf("%.0f ms, %.0f requests", r.median(atRest, cpu), r.median(atRest, requests))
		if !r.repairsDrift {
			caption += ", hand edits stay"
		}
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`+"\n", left-8, y+13, r.operator)
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.1f" height="18" fill="%s"/>`+"\n", left, y, length, color)
		fmt.Fprintf(&svg, `<text x="%.1f" y="%d">%s</text>`+"\n", left+length+8, y+13, caption)
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
