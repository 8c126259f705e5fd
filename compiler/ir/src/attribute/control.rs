//! What an `if` or a loop asks of the compiler, and the primitives that a header names.

words! {
    /// The comment on the first line of an `if`.
    SelectionControl "a selection control" {
        Flatten "flatten" "Run both arms, and select."
        DontFlatten "don't flatten" "Keep the branch."
        DivergentAlwaysTaken "divergent always taken" "Some invocation always takes the first arm, so don't jump over it."
    }
}

words! {
    /// The comment on the first line of a loop.
    LoopControl "a loop control" {
        Unroll "unroll" "Unroll it, whatever its size."
        DontUnroll "don't unroll" "Keep the loop."
    }
}

words! {
    /// What a geometry or mesh shader takes or gives.
    Primitive "a primitive" {
        Points "POINTS" "Points."
        Lines "LINES" "Separate lines."
        LineLoop "LINE_LOOP" "A closed chain of lines."
        LineStrip "LINE_STRIP" "A chain of lines."
        Triangles "TRIANGLES" "Separate triangles."
        TriangleStrip "TRIANGLE_STRIP" "Triangles that each share an edge with the one before."
        TriangleFan "TRIANGLE_FAN" "Triangles around one vertex."
        Quads "QUADS" "Separate quadrilaterals."
        QuadStrip "QUAD_STRIP" "Quadrilaterals that each share an edge with the one before."
        Polygon "POLYGON" "One polygon."
        LinesAdjacency "LINES_ADJACENCY" "Lines with their neighbouring vertices."
        TrianglesAdjacency "TRIANGLES_ADJACENCY" "Triangles with their neighbouring vertices."
        Unnamed "UNKNOWN" "A primitive that the printer has no name for."
    }
}
