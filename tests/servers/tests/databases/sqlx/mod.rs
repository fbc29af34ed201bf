//! Both versions of `sqlx`.

#[path = "."]
mod version_0_8 {
    use sqlx08 as sqlx;

    mod drivers;
}

#[path = "."]
mod version_0_9 {
    use sqlx09 as sqlx;

    #[allow(clippy::duplicate_mod)]
    mod drivers;
}
