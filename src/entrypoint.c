// R looks for this symbol. Calling into Rust from it also makes the linker keep the engine.

void R_init_rforest_extendr(void *dll);
void register_extendr_panic_hook(void);

void R_init_rforest(void *dll) {
    // Panics reach the user as R conditions, so Rust must not print them as well.
    register_extendr_panic_hook();
    R_init_rforest_extendr(dll);
}
