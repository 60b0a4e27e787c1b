typedef struct {
    uint low;
    uint high;
} wide;

wide modulus(void) { return (wide){0x9e3779b9u, 0x1234567u}; }
